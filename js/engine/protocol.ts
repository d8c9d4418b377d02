/** What crosses between a session and its engine. All of it survives structured cloning. */

import type { ElementType, TensorLike } from '../element_types.js';

/** Numbered as in core/tensor/value.h. */
export const Kind = { none: 0, tensor: 1, sequence: 2, map: 3 } as const;

/** Its float16 data is always a `Uint16Array`. */
export interface WireTensor extends TensorLike {
  readonly kind: 'tensor';
}

/** A tensor that stays in the engine. */
export interface WireKept {
  readonly kind: 'kept';
  readonly id: number;
  readonly type: ElementType;
  readonly dims: readonly number[];
}

export type WireValue =
  | WireTensor
  | WireKept
  | { readonly kind: 'sequence'; readonly type: number; readonly items: readonly WireValue[] }
  | { readonly kind: 'map'; readonly keys: WireTensor; readonly values: WireTensor }
  | null;

/** `value` with each of its tensors passed through `replace`. */
export function mapTensors(
  value: WireValue,
  replace: (tensor: WireTensor) => WireTensor,
): WireValue {
  if (value?.kind === 'tensor') return replace(value);
  if (value?.kind !== 'sequence') return value;
  return { ...value, items: value.items.map((item) => mapTensors(item, replace)) };
}

export function copyTensor(tensor: WireTensor): WireTensor {
  return { ...tensor, dims: [...tensor.dims], data: tensor.data.slice() };
}

/** An input or an output, with the numbers of core/onnx/model_info.h. */
export interface Port {
  readonly name: string;
  readonly kind: number;
  readonly type: number;
  readonly keyType: number;
  readonly shape: readonly (number | string)[] | null;
  readonly optional: boolean;
  readonly hasDefault: boolean;
}

export interface ModelInfo {
  readonly irVersion: number;
  readonly modelVersion: number;
  readonly producerName: string;
  readonly producerVersion: string;
  readonly domain: string;
  readonly description: string;
  readonly graphName: string;
  readonly opsets: readonly [string, number][];
  readonly properties: readonly [string, string][];
  readonly inputs: readonly Port[];
  readonly outputs: readonly Port[];
}

export interface ExternalRange {
  readonly tensor: string;
  readonly location: string;
  readonly offset: number;
  readonly length: number;
}

/** The script of each part, by name. Only the package's own script knows, and tells its workers. */
export type PartUrls = Readonly<Record<string, string>>;

export interface LoadSettings {
  /** Numbered as in core/optimize/level.h. */
  readonly level: number;
  readonly overrides: readonly [string, number][];
  readonly memoryLimit: number;
  readonly parts: PartUrls;
}

export interface RunRequest {
  /** Names the run to `abort`. */
  readonly id: number;
  readonly session: number;
  /** By the index of the input; one that is not fed is undefined. */
  readonly feeds: readonly (WireValue | undefined)[];
  /** The indices of the outputs to return, and of those among them that stay in the engine. */
  readonly fetches: readonly number[];
  readonly keep: readonly number[];
  readonly threads: number;
  readonly profile: boolean;
  /** Whether the caller has given up the buffers of the feeds. */
  readonly transfer: boolean;
}

export interface RunResult {
  readonly outputs: readonly WireValue[];
  /** JSON. */
  readonly profile?: string;
}

/** Which wasm file: `SIMD-POOL`. */
export type Variant = `${'plain' | 'relaxed'}-${'single' | 'threads'}`;

export interface EngineSetup {
  readonly variant: Variant;
  readonly module: WebAssembly.Module;
  readonly threads: number;
  /** What the threads' workers load. */
  readonly workerUrl: string;
}
