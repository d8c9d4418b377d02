/** The public face of sessions, under the names and with the latitude of onnxruntime-web's. */

import type { ModelData } from './loading/source.js';
import type { MetadataOf } from './metadata.js';
import type { SessionOptions } from './options.js';
import type { ProviderChoice, Providers } from './provider_options.js';
import { InferenceSession as SessionClass, type Fetches, type Outputs } from './session.js';
import type { Tensor } from './tensor.js';

/**
 * `T`, of which an object needs only the `Needed` members. The others are index signatures: unlike
 * optional members, those are read without a check.
 */
type Needing<T, Needed extends keyof T> = Pick<T, Needed> & {
  readonly [Name in Exclude<keyof T, Needed> & string as `${Name}${string}`]: T[Name];
};

/** What `InferenceSession.create` gives. */
export type Session = { [Name in keyof SessionClass]: SessionClass[Name] };

type Portable = 'inputNames' | 'outputNames' | 'run' | 'release' | `${'start' | 'end'}Profiling`;
type PortLists = 'inputMetadata' | 'outputMetadata';

/** A session, or a test's stand-in for one, which needs only what onnxruntime-web's has. */
export type InferenceSession = Needing<Omit<Session, PortLists>, Portable> &
  Readonly<Record<PortLists, readonly InferenceSession.ValueMetadata[]>>;

export type ValueMetadata = InferenceSession.ValueMetadata;

export interface InferenceSessionFactory {
  /** Loads a model from a URL, a path, bytes, a Blob or a Response. */
  create(model: ModelData, options?: SessionOptions): Promise<Session>;
  create(
    buffer: ArrayBufferLike,
    byteOffset: number,
    byteLength?: number,
    options?: SessionOptions,
  ): Promise<Session>;
  // Libraries of mocks go by the last overload, and so take a stand-in as its result.
  create(model: Uint8Array, options?: SessionOptions): Promise<InferenceSession>;
}

export const InferenceSession: InferenceSessionFactory & {
  readonly prototype: Session;
  [Symbol.hasInstance](value: unknown): value is Session;
} = SessionClass as never;

// eslint-disable-next-line @typescript-eslint/no-namespace
export declare namespace InferenceSession {
  export type SessionOptions = import('./options.js').SessionOptions;
  export type RunOptions = import('./options.js').RunOptions;

  export type OnnxValueMapType = Outputs;
  export type NullableOnnxValueMapType = Readonly<Record<string, Tensor | null>>;
  /** It takes every kind of feed, and yet what is read from it passes as a tensor. */
  // eslint-disable-next-line @typescript-eslint/no-explicit-any
  export type FeedsType = Readonly<Record<string, any>>;
  export type FetchesType = Fetches;
  export type ReturnType = Outputs;

  export type ValueMetadataBase = { readonly name: string };
  export type TensorValueMetadata = Needing<
    MetadataOf<true>,
    'name' | 'isTensor' | 'type' | 'shape'
  >;
  export type NonTensorValueMetadata = Needing<MetadataOf<false>, 'name' | 'isTensor'>;
  export type ValueMetadata = TensorValueMetadata | NonTensorValueMetadata;

  export type ExecutionProviderConfig = ProviderChoice;
  export type ExecutionProviderName = keyof Providers;
  export type ExecutionProviderOption = { readonly name: string };
  export type ExecutionProviderOptionMap = Providers;
  export type CoreMLExecutionProviderOption = Providers['coreml'];
  export type CpuExecutionProviderOption = Providers['cpu'];
  export type CudaExecutionProviderOption = Providers['cuda'];
  export type DmlExecutionProviderOption = Providers['dml'];
  export type NnapiExecutionProviderOption = Providers['nnapi'];
  export type QnnExecutionProviderOption = Providers['qnn'];
  export type TensorRtExecutionProviderOption = Providers['tensorrt'];
  export type WebAssemblyExecutionProviderOption = Providers['wasm'];
  export type WebGLExecutionProviderOption = Providers['webgl'];
  export type WebGpuExecutionProviderOption = Providers['webgpu'];
  export type WebNNExecutionProviderOption = Providers['webnn'];
  export type XnnpackExecutionProviderOption = Providers['xnnpack'];
  export type WebNNContextOptions = Omit<Providers['webnn'], 'name' | 'context' | 'gpuDevice'>;
  export type WebNNOptionsWebGpu = Providers['webnn'];
  export type WebNNOptionsWithMLContext = Providers['webnn'];
  export type WebNNOptionsWithoutMLContext = Providers['webnn'];
}
