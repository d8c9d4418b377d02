/** What crosses between a session and its engine. All that a worker sees can be cloned. */

import type { ElementType, TensorLike, Typed } from '../element_types.js';
import { invalidInput, quote } from '../messages.js';
import type { WirePicture } from '../pictures/wire.js';
import type { AdapterDescription, AdapterOptions, GpuBuffer, GpuDevice } from '../webgpu_types.js';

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

/** A tensor on the GPU. */
export interface WireBuffer extends Typed {
  readonly kind: 'buffer';
  /** Of an output that the engine holds. A buffer of the app's has none. */
  readonly id?: number;
  /** Missing where the engine is in a worker. */
  readonly buffer?: GpuBuffer;
}

/** A tensor that the engine holds until it is disposed. */
export type WireHeld = WireKept | WireBuffer;

export type WireValue =
  | WireTensor
  | WireHeld
  | { readonly kind: 'sequence'; readonly type: number; readonly items: readonly WireValue[] }
  | { readonly kind: 'map'; readonly keys: WireTensor; readonly values: WireTensor }
  | null;

/** By the index of the input; one that is not fed is undefined. */
export type WireFeeds = readonly (WireValue | undefined)[];

export function isHeld(value: WireValue): value is WireHeld {
  return value?.kind === 'kept' || value?.kind === 'buffer';
}

/** `value`, or each item of a sequence, passed through `replace`. */
export function mapItems(value: WireValue, replace: (item: WireValue) => WireValue): WireValue {
  if (value?.kind !== 'sequence') return replace(value);
  return { ...value, items: value.items.map((item) => mapItems(item, replace)) };
}

/** `feeds` with copies of the tensors' data. */
export function copyFeeds(feeds: WireFeeds): WireFeeds {
  const copy = (item: WireValue): WireValue =>
    item?.kind === 'tensor' ? { ...item, dims: [...item.dims], data: item.data.slice() } : item;
  return feeds.map((feed) => feed && mapItems(feed, copy));
}

/** `feeds` with the items that are keys of `replacements` replaced. */
export function replaceItems(
  feeds: WireFeeds,
  replacements: Map<WireValue, WireTensor>,
): WireFeeds {
  return feeds.map((feed) => feed && mapItems(feed, (item) => replacements.get(item) ?? item));
}

/** The values themselves, with each sequence's items in its place. */
export function itemsOf(values: WireFeeds, items: WireValue[] = []): WireValue[] {
  for (const value of values) {
    if (value?.kind === 'sequence') itemsOf(value.items, items);
    else items.push(value ?? null);
  }
  return items;
}

/** Checks that `target` can receive the output `name`. */
export function checkTarget(name: string, output: Typed | undefined, target: Typed): void {
  if (target.type === output?.type && String(target.dims) === String(output.dims)) return;
  const found = output?.type ? `${output.type}[${output.dims}]` : 'of another kind';
  throw invalidInput(
    `the output ${quote(name)} is ${found}, ` +
      `but the tensor given for it is ${target.type}[${target.dims}]`,
  );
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
  /** Whether a GPU takes it as it is. */
  readonly suitsGpu: boolean;
}

/** The script of each part, by name. Only the package's own script knows, and tells its workers. */
export type PartUrls = Readonly<Record<string, string>>;

/** How a session that prefers the GPU looks for one, and uses it. */
export interface GpuSettings {
  /** Whether to take even a software adapter, and to fail without any. */
  readonly isRequired: boolean;
  readonly adapterOptions: AdapterOptions;
  /** The app's own. */
  readonly device?: GpuDevice;
  /** The outputs that stay on the GPU. */
  readonly outputs: 'all' | readonly string[];
  /** Whether WebGPU's objects must stay with the engine. */
  readonly inWorker: boolean;
}

/** What came of those settings: an adapter, or why the session runs on the CPU. */
export interface GpuOutcome {
  readonly adapter?: AdapterDescription;
  /** Missing where the engine is in a worker. */
  readonly device?: GpuDevice;
  readonly refusal?: string;
}

export interface LoadSettings {
  /** Numbered as in core/optimize/level.h. */
  readonly level: number;
  readonly overrides: readonly [string, number][];
  readonly memoryLimit: number;
  readonly parts: PartUrls;
  readonly gpu?: GpuSettings;
}

/** As in core/session/sampler.h. */
export interface Sampling {
  readonly repetitionPenalty: number;
  readonly temperature: number;
  readonly topK: number;
  readonly topP: number;
  readonly seed: number;
}

export interface GenerationStart extends Sampling {
  readonly prompt: WireTensor;
  readonly reuse: boolean;
}

export interface RunRequest {
  /** Names the run to `abort`. */
  readonly id: number;
  readonly session: number;
  readonly feeds: WireFeeds;
  /** Further feeds, which the engine converts first. */
  readonly pictures?: readonly WirePicture[];
  /** The indices of the outputs to return, and of those among them that stay in the engine. */
  readonly fetches: readonly number[];
  readonly keep: readonly number[];
  /** Outputs that are also kept, and so come once more after the others. */
  readonly twins?: readonly number[];
  /** By the index of the output, the app's buffers that receive them. */
  readonly targets?: ReadonlyMap<number, WireBuffer>;
  readonly threads: number;
  readonly profile: boolean;
  /** Whether the caller has given up the buffers of the feeds. */
  readonly transfer: boolean;
  /** A buffer under the feeds, which a worker sends back with the result. */
  readonly parcel?: ArrayBuffer;
  /** Makes the run that of a generation's next token. */
  readonly generation?: { readonly id: number; readonly start?: GenerationStart };
}

export interface RunResult {
  readonly outputs: readonly WireValue[];
  /** JSON. */
  readonly profile?: string;
  readonly token?: number;
  readonly parcel?: ArrayBuffer;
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
