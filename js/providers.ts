/** The page's side of choosing between the GPU and the CPU. */

import type { GpuOutcome, GpuSettings } from './engine/protocol.js';
import { env, sharedDevice } from './env.js';
import { SanderlingError } from './errors.js';
import { log } from './log.js';
import { invalidInput, quoteAll } from './messages.js';
import type { SessionOptions } from './options.js';

const CPU = ['wasm', 'cpu'];
/** onnxruntime-web's other ways to a GPU. */
const SUPERSEDED = ['webgl', 'webnn'];
const KNOWN = [...CPU, ...SUPERSEDED, 'webgpu'];

/** What the engine needs to try the GPU, if `options` prefer it to the CPU. */
export function gpuSettings(options: SessionOptions, inWorker: boolean): GpuSettings | undefined {
  const names = (options.executionProviders ?? []).map((it) =>
    typeof it === 'string' ? it : it?.name,
  );
  const known = names.filter((name) => KNOWN.includes(name));
  if (names.length > 0 && known.length === 0) {
    const message = `the option executionProviders asks only for ${quoteAll(names)}`;
    throw new SanderlingError('UNSUPPORTED', `${message}: add "webgpu" or "wasm"`);
  }
  if (known.length === 0 || CPU.includes(known[0])) return undefined;
  if (SUPERSEDED.includes(known[0])) {
    log(options, 'warning', `there is no provider "${known[0]}", so "webgpu" and "wasm" are tried`);
  }
  const device = sharedDevice.given;
  if (device && inWorker) {
    throw invalidInput('the device in env.webgpu.device cannot reach a worker: pass worker: false');
  }
  const { powerPreference, forceFallbackAdapter } = env.webgpu;
  return {
    isRequired: known.every((name) => name === 'webgpu'),
    adapterOptions: { powerPreference, forceFallbackAdapter },
    device,
    outputs: outputsOnGpu(options),
    inWorker,
  };
}

function outputsOnGpu({ preferredOutputLocation: wish }: SessionOptions): GpuSettings['outputs'] {
  if (wish === 'gpu-buffer') return 'all';
  const wishes = Object.entries(typeof wish === 'object' ? (wish ?? {}) : {});
  return wishes.filter(([, location]) => location === 'gpu-buffer').map(([name]) => name);
}

/** Tells the log and `env.webgpu.device` what came of a session's wish for the GPU. */
export function announce({ adapter, device, refusal }: GpuOutcome, options: SessionOptions): void {
  if (!adapter) return log(options, 'info', `the session runs on the CPU, since ${refusal}`);
  log(
    options,
    'info',
    `WebGPU on ${`${adapter.vendor} ${adapter.architecture}`.trim() || 'a GPU'}`,
  );
  if (device) sharedDevice.current = device;
  else sharedDevice.isInWorker = true;
}
