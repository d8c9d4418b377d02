import type { Replayer } from '../gpu/replayer.js';
import type { GpuSession } from '../gpu/session.js';
import type { LoaderHandle, SessionHandle } from './binding.js';
import type { Gpu } from './find_gpu.js';
import type { Instance } from './instance.js';
import type { ExternalRange, GpuSettings, LoadSettings, ModelInfo } from './protocol.js';

/** A model on its way into an engine. */
export class Loading {
  readonly #loader: LoaderHandle;
  #ranges: readonly ExternalRange[] = [];
  /** Until the session takes it over. */
  #gpu: (Gpu & { readonly settings: GpuSettings; readonly replayer: Replayer }) | undefined;

  constructor(
    private readonly instance: Instance,
    { level, overrides, memoryLimit, gpu: settings }: LoadSettings,
    gpu: Gpu | undefined,
    /** Why a session that preferred the GPU has none. */
    readonly refusal: string | undefined,
  ) {
    const target = gpu && settings && { ...gpu.device.capabilities, outputs: settings.outputs };
    this.#loader = instance.checked(
      instance.binding.newLoader(level, overrides, memoryLimit, target),
    );
    if (!gpu || !settings) return;
    this.#gpu = { ...gpu, settings, replayer: new gpu.driver.Replayer(gpu.device, instance) };
  }

  append(bytes: Uint8Array): void {
    const { instance } = this;
    instance.stage(bytes);
    instance.checked(instance.binding.append(this.#loader));
  }

  finish(): readonly ExternalRange[] {
    return (this.#ranges = this.instance.checked(this.instance.binding.finish(this.#loader)));
  }

  /** A weight that is bound for the GPU goes on to it with its last byte. */
  async fill(bytes: Uint8Array, location: string, position: number): Promise<void> {
    const { instance } = this;
    const { binding } = instance;
    let hasSent = false;
    for (const [index, range] of this.#ranges.entries()) {
      const start = Math.max(range.offset, position);
      const end = Math.min(range.offset + range.length, position + bytes.length);
      if (start >= end || range.location !== location) continue;
      const address = instance.checked(binding.externalAddress(this.#loader, index));
      instance.write(
        address + start - range.offset,
        bytes.subarray(start - position, end - position),
      );
      if (!this.#gpu || !range.suitsGpu || end < range.offset + range.length) continue;
      instance.checked(binding.sendToGpu(this.#loader, index));
      hasSent = true;
    }
    if (!hasSent) return;
    await this.#gpu?.replayer.load(() => instance.checked(binding.takeLoadCommands(this.#loader)));
  }

  createSession(): { handle: SessionHandle; info: ModelInfo; gpu?: GpuSession } {
    const { instance } = this;
    const handle = instance.checked(instance.binding.createSession(this.#loader));
    const info = instance.checked(instance.binding.info(handle));
    if (!this.#gpu) return { handle, info };
    const { driver, replayer, settings } = this.#gpu;
    this.#gpu = undefined;
    const gpu = new driver.GpuSession(replayer, instance, handle, info.outputs, settings);
    return { handle, info, gpu };
  }

  /** Frees what no session has taken over. */
  destroy(): void {
    this.#gpu?.replayer.destroy();
    this.#loader.delete();
  }
}
