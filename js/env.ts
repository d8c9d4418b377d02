import { version } from 'built:assets';
import { describe, invalidInput } from './messages.js';
import type { AdapterOptions, GpuAdapter, GpuDevice } from './webgpu_types.js';

export type LogLevel = 'verbose' | 'info' | 'warning' | 'error' | 'fatal';

export interface Env {
  /** Where the files of the package's `dist` folder are, if not beside its script. */
  assetsUrl?: string | URL;
  logLevel?: LogLevel;
  /** Changes nothing, like `trace`. */
  debug?: boolean;
  trace?: boolean;
  readonly wasm: Env.WebAssemblyFlags;
  readonly webgl: Env.WebGLFlags;
  readonly webgpu: Env.WebGpuFlags;
  readonly versions: {
    readonly sanderling: string;
    /** The version of onnxruntime's API that the package follows. */
    readonly common: string;
  } & { readonly [Name in 'web' | 'node' | 'react-native']?: string };
  /** Libraries keep settings of their own here. */
  [name: string]: unknown;
}

// The settings have onnxruntime-web's names. Those without a comment change nothing.
// eslint-disable-next-line @typescript-eslint/no-namespace
export declare namespace Env {
  export interface WebAssemblyFlags {
    /** The threads that all sessions share. Unset or 0, it is chosen from the number of cores. */
    numThreads?: number;
    /** `'fixed'` forces the plain-SIMD engine, whose results are the same on every processor. */
    simd?: boolean | 'fixed' | 'relaxed';
    initTimeout?: number;
    proxy?: boolean;
    trace?: boolean;
    wasmBinary?: ArrayBufferLike | Uint8Array;
    wasmPaths?: WasmPrefixOrFilePaths;
  }

  export type WasmPathPrefix = string;
  export type WasmFilePaths = { wasm?: URL | string; mjs?: URL | string };
  export type WasmPrefixOrFilePaths = WasmPathPrefix | WasmFilePaths;

  export interface WebGLFlags {
    async?: boolean;
    contextId?: 'webgl' | 'webgl2';
    matmulMaxBatchSize?: number;
    pack?: boolean;
    textureCacheMode?: 'initializerOnly' | 'full';
  }

  export interface WebGpuFlags extends AdapterOptions {
    /** Of the sessions that have `worker: false`. Unless it is set, the first of them makes one. */
    get device(): GpuDevice;
    set device(device: GpuDevice | undefined);
    adapter?: GpuAdapter;
    profiling: { mode?: 'off' | 'default'; ondata?: (data: WebGpuProfilingData) => void };
    profilingMode?: 'off' | 'default';
    validateInputContent?: boolean;
  }

  export interface WebGpuProfilingData
    extends
      Record<'kernelType' | 'kernelName' | 'programName', string>,
      Record<'kernelId' | 'startTime' | 'endTime', number>,
      Record<`${'in' | 'out'}putsMetadata`, readonly WebGpuProfilingDataV1TensorMetadata[]> {
    version: 1;
  }

  export type WebGpuProfilingDataV1 = WebGpuProfilingData;
  export type WebGpuProfilingDataV1TensorMetadata = { dims: readonly number[]; dataType: string };
}

/** What lies behind `env.webgpu.device`. */
export const sharedDevice: { given?: GpuDevice; current?: GpuDevice; isInWorker?: boolean } = {};

// It is not enumerable, so that copying or printing the settings never throws.
const webgpu = Object.defineProperty({ profiling: {} } as Env.WebGpuFlags, 'device', {
  get(): GpuDevice | undefined {
    if (sharedDevice.current || !sharedDevice.isInWorker) return sharedDevice.current;
    throw invalidInput('the GPU device cannot leave the worker that uses it: pass worker: false');
  },
  set(device: GpuDevice | undefined) {
    if (device && typeof device.createBuffer !== 'function') {
      throw invalidInput(`the setting env.webgpu.device is ${describe(device)}, not a GPUDevice`);
    }
    sharedDevice.given = sharedDevice.current = device;
  },
});

/** Settings for the sessions that are created afterwards. */
export const env: Env = {
  logLevel: 'warning',
  wasm: {},
  webgl: {},
  webgpu,
  // With a `web` version here, transformers.js would download onnxruntime-web's wasm.
  versions: { sanderling: version, common: '1.31.1' },
};
