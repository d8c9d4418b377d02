/** What is settled about the GPU before its driver is worth downloading. */

import { host } from '#host';
import { SanderlingError } from '../errors.js';
import type { Device } from '../gpu/device.js';
import { reasonOf } from '../messages.js';
import { loadPart } from '../parts/load_part.js';
import { describeAdapter } from './adapters.js';
import type { GpuSettings, PartUrls } from './protocol.js';

export type Driver = typeof import('../parts/webgpu.js');

export interface Gpu {
  readonly driver: Driver;
  readonly device: Device;
}

/** A device that suits `settings`, or why there is none if the session can do without. */
export async function findGpu(
  settings: GpuSettings,
  parts: PartUrls,
): Promise<{ found?: Gpu; refusal?: string }> {
  try {
    const gpu = await host.gpu();
    const adapter = await gpu.requestAdapter(settings.adapterOptions);
    if (!adapter) throw new Error('WebGPU finds no adapter: the GPU may be missing, or blocked');
    const isSoftware = describeAdapter(adapter.info).isFallbackAdapter;
    if (isSoftware && !settings.isRequired && !settings.device) {
      throw new Error('the only adapter is software, which is slower than the CPU');
    }
    const driver = await loadPart('webgpu', parts);
    return { found: { driver, device: await driver.openDevice(gpu, adapter, settings.device) } };
  } catch (cause) {
    if (!settings.isRequired) return { refusal: reasonOf(cause) };
    if (cause instanceof SanderlingError) throw cause;
    throw new SanderlingError(
      'UNSUPPORTED',
      `the option executionProviders asks only for "webgpu", but ${reasonOf(cause)}. ` +
        'Add "wasm" to fall back on the CPU',
      { cause },
    );
  }
}
