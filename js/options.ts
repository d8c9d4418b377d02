import type { LoadSettings, PartUrls } from './engine/protocol.js';
import { env } from './env.js';
import type { ModelData } from './loading/source.js';
import { describe, invalidInput, quote, quoteAll } from './messages.js';

export interface Progress {
  /** Bytes of the model and of its external data. */
  loaded: number;
  /** Undefined if the server does not say. It grows when external data is found. */
  total: number | undefined;
}

export interface SessionOptions {
  /** `'basic'` applies only the rewrites that keep every bit. The default is `'all'`. */
  graphOptimizationLevel?: 'disabled' | 'basic' | 'extended' | 'layout' | 'all';
  /** Fixes the input dimensions that have these names. */
  freeDimensionOverrides?: Readonly<Record<string, number>>;
  /** The files that the model refers to, where they are not beside it. */
  externalData?: readonly (string | { readonly path: string; readonly data: ModelData })[];
  /** `'webgpu'` and `'wasm'` (or `'cpu'`), tried in order. By default the CPU. */
  executionProviders?: readonly (string | { readonly name: string; [option: string]: unknown })[];
  /** `'gpu-buffer'`, for all outputs or by name, leaves them on the GPU if the session has one. */
  preferredOutputLocation?: string | Readonly<Record<string, string>>;
  /** From 0 (verbose) to 4 (fatal), in place of `env.logLevel`. */
  logSeverityLevel?: 0 | 1 | 2 | 3 | 4;
  /** By default true on a main thread, and false inside a worker. */
  worker?: boolean;
  /** The most bytes of weights and tensors that the session may hold. */
  memoryLimit?: number;
  /** Keeps a downloaded model in Cache Storage. */
  cache?: boolean;
  onProgress?: (progress: Progress) => void;
  signal?: AbortSignal;
  /** onnxruntime-web's other options change nothing. */
  [ignored: string]: unknown;
}

export interface RunOptions {
  signal?: AbortSignal;
  /** The outputs to leave in the engine. Each must be disposed. */
  keep?: readonly string[];
  /** Lets the run take the inputs' buffers, which may leave them empty. */
  transfer?: boolean;
  /** onnxruntime-web's options change nothing. */
  [ignored: string]: unknown;
}

// Numbered as in core/optimize/level.h.
const LEVELS = new Map(Object.entries({ disabled: 0, basic: 1, extended: 2, layout: 2, all: 2 }));

/** The largest size of an axis, as in core/base/limits.h. */
export const MAX_SIZE = 2 ** 31 - 1;

export function checkSignal(signal: AbortSignal | undefined): void {
  if (signal && typeof signal.throwIfAborted !== 'function') {
    throw invalidInput(`the option signal is ${describe(signal)}, not an AbortSignal`);
  }
  signal?.throwIfAborted();
}

export function checkList(option: string, list: unknown): void {
  if (list === undefined || Array.isArray(list)) return;
  throw invalidInput(`the option ${option} is ${describe(list)}, not an array`);
}

/** Checks `options`, and returns the engine's part of them. */
export function loadSettings(options: SessionOptions, parts: PartUrls): LoadSettings {
  if (typeof options !== 'object' || options === null) {
    throw invalidInput(`the options are ${describe(options)}, not an object`);
  }
  checkList('executionProviders', options.executionProviders);
  checkList('externalData', options.externalData);
  checkSignal(options.signal);
  const { graphOptimizationLevel = 'all', memoryLimit = Infinity } = options;
  const level = LEVELS.get(graphOptimizationLevel);
  if (level === undefined) {
    const message = `the option graphOptimizationLevel is ${quote(graphOptimizationLevel)}`;
    throw invalidInput(`${message}, not one of ${quoteAll([...LEVELS.keys()])}`);
  }
  const overrides = Object.entries(options.freeDimensionOverrides ?? {});
  for (const [name, size] of overrides) {
    if (Number.isInteger(size) && size >= 0 && size <= MAX_SIZE) continue;
    throw invalidInput(`the option freeDimensionOverrides gives ${quote(name)} the size ${size}`);
  }
  if (typeof memoryLimit !== 'number' || !(memoryLimit > 0)) {
    throw invalidInput(`the option memoryLimit is ${memoryLimit}, not a number of bytes`);
  }
  const limit = Math.min(Math.floor(memoryLimit), 2 ** 32 - 1);
  return { level, overrides, memoryLimit: limit, parts };
}

const SEVERITIES = ['verbose', 'info', 'warning', 'error', 'fatal'];

export function log(options: SessionOptions, level: 'info' | 'warning', message: string): void {
  const least = options.logSeverityLevel ?? SEVERITIES.indexOf(env.logLevel ?? 'warning');
  if (SEVERITIES.indexOf(level) < least) return;
  console[level === 'info' ? 'info' : 'warn'](`sanderling: ${message}.`);
}
