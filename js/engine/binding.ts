import type { ErrorCode } from '../errors.js';
import type { ExternalRange, GenerationStart, GpuSettings, ModelInfo } from './protocol.js';

/** An object in the wasm heap. */
export interface Handle<Class extends string> {
  readonly class?: Class;
  delete(): void;
}

export type LoaderHandle = Handle<'Loader'>;
export type SessionHandle = Handle<'Session'>;
export type KeptHandle = Handle<'KeptValue'>;

/** As in core/gpu/capabilities.h. */
export interface Capabilities {
  readonly maxBindingBytes: number;
  readonly maxStorageBuffers: number;
}

/** The functions of wasm/. One that fails calls `onFailure`, and returns nothing of use. */
export interface Binding {
  startThreads(count: number): void;
  limitThreads(count: number): void;

  newLoader(
    level: number,
    overrides: readonly [string, number][],
    limit: number,
    gpu: (Capabilities & Pick<GpuSettings, 'outputs'>) | undefined,
  ): LoaderHandle;
  append(loader: LoaderHandle): void;
  finish(loader: LoaderHandle): ExternalRange[];
  externalAddress(loader: LoaderHandle, index: number): number;
  createSession(loader: LoaderHandle): SessionHandle;

  info(session: SessionHandle): ModelInfo;
  feed(session: SessionHandle, index: number): void;
  start(session: SessionHandle, profile: boolean): void;
  step(session: SessionHandle, milliseconds: number): boolean;
  pushOutput(session: SessionHandle, index: number): void;
  reset(session: SessionHandle): void;
  explain(session: SessionHandle): string;
  profile(session: SessionHandle): string;

  beginGeneration(session: SessionHandle, id: number, start: GenerationStart): void;
  startToken(session: SessionHandle, id: number): void;
  token(session: SessionHandle): number;
  endGeneration(session: SessionHandle, id: number): void;

  sendToGpu(loader: LoaderHandle, index: number): void;
  takeLoadCommands(loader: LoaderHandle): Uint32Array;
  takeCommands(session: SessionHandle): Uint32Array;
  isWaiting(session: SessionHandle): boolean;
  dropIdleBuffers(session: SessionHandle): void;
  takesGpuInput(session: SessionHandle, index: number): boolean;
  feedFromGpu(
    session: SessionHandle,
    index: number,
    type: number,
    dims: readonly number[],
    buffer: number,
  ): void;
  gpuOutput(session: SessionHandle, index: number): { type: number; dims: number[] } | undefined;
  exportOutput(session: SessionHandle, index: number, buffer: number): void;

  headerAddress(): number;
  stage(size: number): number;
  pushTensor(session: SessionHandle): number;
  unpack(): void;
  setString(index: number): void;
  convertPicture(session: SessionHandle, type: number, rank: number): void;
  pushNone(): void;
  gatherSequence(type: number, count: number): void;
  gatherMap(): void;
  open(): void;
  openString(index: number): void;
  keep(): KeptHandle;
  pushKept(value: KeptHandle): void;
  clearStack(): void;
}

/** The part of a `Worker` that Emscripten's thread library uses. */
export interface ThreadWorker {
  postMessage(message: unknown): void;
  terminate(): void;
}

export interface GlueOptions {
  wasmMemory: WebAssembly.Memory;
  instantiateWasm(
    imports: WebAssembly.Imports,
    receive: (instance: WebAssembly.Instance, module: WebAssembly.Module) => void,
  ): void;
  spawnThread(): ThreadWorker;
  onFailure(code: ErrorCode, message: string): void;
}

/** What Emscripten's generated JavaScript exports. */
export type Glue = (options: GlueOptions) => Promise<Binding>;
