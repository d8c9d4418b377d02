import { version } from 'built:assets';

export type LogLevel = 'verbose' | 'info' | 'warning' | 'error' | 'fatal';

/** Settings of onnxruntime-web that are accepted and change nothing. */
type Ignored = Record<string, unknown>;

export interface WasmSettings extends Ignored {
  /** The threads that all sessions share. Unset or 0, it is chosen from the number of cores. */
  numThreads?: number;
  /** `'fixed'` forces the plain-SIMD engine, whose results are the same on every processor. */
  simd?: boolean | 'fixed' | 'relaxed';
}

export interface Env {
  /** Where the files of the package's `dist` folder are, if not beside its script. */
  assetsUrl?: string | URL;
  logLevel?: LogLevel;
  debug?: boolean;
  trace?: boolean;
  readonly wasm: WasmSettings;
  readonly webgl: Ignored;
  readonly webgpu: Ignored;
  readonly versions: { readonly sanderling: string };
}

/** Settings for the sessions that are created afterwards. */
export const env: Env = {
  logLevel: 'warning',
  wasm: {},
  webgl: {},
  webgpu: {},
  // With a `web` version here, transformers.js would download onnxruntime-web's wasm.
  versions: { sanderling: version },
};
