import { version } from 'built:assets';
import { describe, invalidInput } from './messages.js';
import type { AdapterOptions, GpuDevice } from './webgpu_types.js';

export type LogLevel = 'verbose' | 'info' | 'warning' | 'error' | 'fatal';

/** Settings of onnxruntime-web that are accepted and change nothing. */
type Ignored = Record<string, unknown>;

export interface WasmSettings extends Ignored {
  /** The threads that all sessions share. Unset or 0, it is chosen from the number of cores. */
  numThreads?: number;
  /** `'fixed'` forces the plain-SIMD engine, whose results are the same on every processor. */
  simd?: boolean | 'fixed' | 'relaxed';
}

export interface WebGpuSettings extends AdapterOptions, Ignored {
  /** Of the sessions that have `worker: false`. Unless it is set, the first of them makes one. */
  device?: GpuDevice;
}

export interface Env {
  /** Where the files of the package's `dist` folder are, if not beside its script. */
  assetsUrl?: string | URL;
  logLevel?: LogLevel;
  debug?: boolean;
  trace?: boolean;
  readonly wasm: WasmSettings;
  readonly webgl: Ignored;
  readonly webgpu: WebGpuSettings;
  readonly versions: { readonly sanderling: string };
}

/** What lies behind `env.webgpu.device`. */
export const sharedDevice: { given?: GpuDevice; current?: GpuDevice; isInWorker?: boolean } = {};

// It is not enumerable, so that copying or printing the settings never throws.
const webgpu = Object.defineProperty({}, 'device', {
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
  versions: { sanderling: version },
};
