/** What a session tells of its model. */

import { TYPE_OF_CODE, type ElementType } from './element_types.js';
import { Kind, type ModelInfo, type Port } from './engine/protocol.js';

export type MetadataOf<IsTensor extends boolean> = {
  readonly name: string;
  readonly isTensor: IsTensor;
  readonly kind: 'tensor' | 'sequence' | 'map';
  /** Of a tensor, of a sequence's tensors, or of a map's values. */
  readonly type: ElementType;
  /** A symbolic size is its name. It is empty if the rank is unknown. */
  readonly shape: readonly (number | string)[];
  /** Of a map, or of a sequence's maps. */
  readonly keyType?: ElementType;
  /** Whether the value may be `null`. */
  readonly optional: boolean;
};

/** Of an input or an output. */
export type PortMetadata = MetadataOf<true> | MetadataOf<false>;

export interface ModelMetadata {
  readonly producerName: string;
  readonly producerVersion: string;
  readonly irVersion: number;
  readonly modelVersion: number;
  readonly domain: string;
  readonly description: string;
  readonly graphName: string;
  /** By domain; that of the standard operators is `'ai.onnx'`. */
  readonly opsets: Readonly<Record<string, number>>;
  readonly properties: Readonly<Record<string, string>>;
  /** The inputs that need not be fed, since an initializer gives them a value. */
  readonly overridableInputs: readonly PortMetadata[];
}

export type Provider = 'webgpu' | 'wasm';

/** Where a node runs. */
interface Placement {
  readonly provider: Provider;
  /** Why a node of a session on the GPU runs on the CPU. */
  readonly reason?: string;
}

/** The optimised graph. A size or a count that depends on the inputs is a string. */
export interface Explanation {
  readonly nodes: readonly (Placement & {
    readonly name: string;
    readonly op: string;
    readonly inputs: readonly string[];
    readonly outputs: readonly string[];
    readonly flops: number | string;
    readonly divisions: number | string;
  })[];
  readonly values: Readonly<
    Record<string, { readonly type: string; readonly shape: readonly (number | string)[] | null }>
  >;
  /** How often each rule fired. */
  readonly rewrites: Readonly<Record<string, number>>;
}

export interface Profile {
  readonly nodes: readonly (Placement & {
    readonly name: string;
    readonly op: string;
    readonly calls: number;
    readonly milliseconds: number;
    readonly flops: number;
    readonly inputShapes: readonly (readonly (number | string)[] | null)[];
  })[];
  readonly milliseconds: number;
  readonly peakBytes: number;
}

export function valueMetadata(port: Port): PortMetadata {
  const kind = port.kind === Kind.sequence ? 'sequence' : port.kind === Kind.map ? 'map' : 'tensor';
  return {
    name: port.name,
    isTensor: kind === 'tensor',
    kind,
    type: TYPE_OF_CODE[port.type],
    shape: port.shape ?? [],
    ...(port.keyType ? { keyType: TYPE_OF_CODE[port.keyType] } : {}),
    optional: port.optional,
  };
}

export function modelMetadata(info: ModelInfo): ModelMetadata {
  return {
    producerName: info.producerName,
    producerVersion: info.producerVersion,
    irVersion: info.irVersion,
    modelVersion: info.modelVersion,
    domain: info.domain,
    description: info.description,
    graphName: info.graphName,
    opsets: Object.fromEntries(info.opsets.map(([domain, opset]) => [domain || 'ai.onnx', opset])),
    properties: Object.fromEntries(info.properties),
    overridableInputs: info.inputs.filter((port) => port.hasDefault).map(valueMetadata),
  };
}
