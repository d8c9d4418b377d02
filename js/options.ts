import { throwIfAborted } from './abortable.js';
import type { LoadSettings, PartUrls } from './engine/protocol.js';
import type { ExternalFile } from './loading/source.js';
import type { LogOptions } from './log.js';
import type { LoraAdapter } from './lora_adapter.js';
import { describe, invalidInput, quote, quoteAll } from './messages.js';
import type { ProviderChoice } from './provider_options.js';

export interface Progress {
  /** Bytes of the model and of its external data. */
  loaded: number;
  /** Undefined if the server does not say. It grows when external data is found. */
  total: number | undefined;
}

/** onnxruntime-web's options that change nothing. */
interface IgnoredSessionOptions {
  enableCpuMemArena?: boolean;
  enableGraphCapture?: boolean;
  enableMemPattern?: boolean;
  enableProfiling?: boolean;
  epContextDataRead?: { callback: (name: string) => Uint8Array; maxDataSize: number };
  executionMode?: 'sequential' | 'parallel';
  extra?: Record<string, unknown>;
  interOpNumThreads?: number;
  intraOpNumThreads?: number;
  logId?: string;
  logVerbosityLevel?: number;
  optimizedModelFilePath?: string;
  profileFilePrefix?: string;
}

export interface SessionOptions extends LogOptions, IgnoredSessionOptions {
  /** `'basic'` applies only the rewrites that keep every bit. The default is `'all'`. */
  graphOptimizationLevel?: 'disabled' | 'basic' | 'extended' | 'layout' | 'all';
  /** Fixes the input dimensions that have these names. */
  freeDimensionOverrides?: Readonly<Record<string, number>>;
  /** The files that the model refers to, where they are not beside it. */
  externalData?: readonly ExternalFile[];
  /** `'webgpu'` and `'wasm'` (or `'cpu'`), tried in order. By default the CPU. */
  executionProviders?: readonly ProviderChoice[];
  /** `'gpu-buffer'`, for all outputs or by name, leaves them on the GPU if the session has one. */
  preferredOutputLocation?: string | Readonly<Record<string, string>>;
  /** By default true on a main thread that can start one, and false inside a worker. */
  worker?: boolean;
  /** The most bytes of weights and tensors that the session may hold. */
  memoryLimit?: number;
  /** Keeps a downloaded model in Cache Storage. */
  cache?: boolean;
  onProgress?: (progress: Progress) => void;
  signal?: AbortSignal;
}

/** onnxruntime-web's options that change nothing. */
interface IgnoredRunOptions extends LogOptions {
  extra?: Record<string, unknown>;
  logVerbosityLevel?: number;
  tag?: string;
  terminate?: boolean;
}

export interface RunOptions extends IgnoredRunOptions {
  signal?: AbortSignal;
  /** The outputs to leave in the engine. Each must be disposed. */
  keep?: readonly string[];
  /** Lets the run take the inputs' buffers, which may leave them empty. */
  transfer?: boolean;
  /** If the run is still waiting when a newer one comes, it rejects with an `AbortError`. */
  latest?: boolean;
  /** Their tensors are fed too. */
  activeLoraAdapters?: readonly LoraAdapter[];
}

// Numbered as in core/optimize/level.h.
const LEVELS = new Map(Object.entries({ disabled: 0, basic: 1, extended: 2, layout: 2, all: 2 }));

/** The largest size of an axis, as in core/base/limits.h. */
export const MAX_SIZE = 2 ** 31 - 1;

export function checkSignal(signal: AbortSignal | undefined): void {
  if (signal && typeof signal.aborted !== 'boolean') {
    throw invalidInput(`the option signal is ${describe(signal)}, not an AbortSignal`);
  }
  throwIfAborted(signal);
}

export function checkList(option: string, list: unknown): void {
  if (list === undefined || list === null || Array.isArray(list)) return;
  throw invalidInput(`the option ${option} is ${describe(list)}, not an array`);
}

/** Checks `options`, and returns the engine's part of them. */
export function loadSettings(options: SessionOptions, parts: PartUrls): LoadSettings {
  if (typeof options !== 'object') {
    throw invalidInput(`the options are ${describe(options)}, not an object`);
  }
  checkList('executionProviders', options.executionProviders);
  checkList('externalData', options.externalData);
  const graphOptimizationLevel = options.graphOptimizationLevel ?? 'all';
  const memoryLimit = options.memoryLimit ?? Infinity;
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
  const limit = Math.min(Math.floor(memoryLimit), Number.MAX_SAFE_INTEGER);
  return { level, overrides, memoryLimit: limit, parts };
}
