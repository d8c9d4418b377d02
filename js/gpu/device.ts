import { describeAdapter } from '../engine/adapters.js';
import type { Capabilities } from '../engine/binding.js';
import { SanderlingError } from '../errors.js';
import { reasonOf } from '../messages.js';
import type { AdapterDescription } from '../webgpu_types.js';
import { Pipelines } from './pipelines.js';

/** A WebGPU device, and what the sessions on it share. */
export class Device {
  readonly adapter: AdapterDescription;
  readonly capabilities: Capabilities;
  readonly pipelines: Pipelines;
  /** Why it no longer works. */
  lost: SanderlingError | undefined;
  readonly #waiting = new Set<(error: unknown) => void>();

  constructor(readonly handle: GPUDevice) {
    const { limits } = handle;
    this.adapter = describeAdapter(handle.adapterInfo);
    this.capabilities = {
      maxBindingBytes: Math.min(limits.maxStorageBufferBindingSize, limits.maxBufferSize, 2 ** 31),
      maxStorageBuffers: limits.maxStorageBuffersPerShaderStage,
    };
    this.pipelines = new Pipelines(handle);
    void handle.lost.then(({ message, reason }) => this.#lose(message || reason));
  }

  checkAlive(): void {
    if (this.lost) throw this.lost;
  }

  /** Asks the device itself, since news of a loss may still be on its way. */
  async isAlive(): Promise<boolean> {
    if (this.lost) return false;
    this.handle.pushErrorScope('validation');
    await this.until(this.handle.popErrorScope()).catch(() => undefined);
    return !this.lost;
  }

  /** `work`, unless the device is lost first. A race with `lost` would leak on every call. */
  until<T>(work: Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      if (this.lost) reject(this.lost);
      this.#waiting.add(reject);
      void work.then(resolve, reject).finally(() => this.#waiting.delete(reject));
    });
  }

  /** What to tell the user of something that WebGPU has thrown. */
  explain(cause: unknown): SanderlingError {
    // Nothing else aborts the mapping of a buffer that only the driver knows.
    if ((cause as Partial<Error>)?.name === 'AbortError') this.#lose('a read-back was aborted');
    if (this.lost) return this.lost;
    if (cause instanceof SanderlingError) return cause;
    return new SanderlingError('INTERNAL', `WebGPU has failed (${reasonOf(cause)})`, { cause });
  }

  #lose(reason: string): void {
    const message = `the GPU device was lost (${reasonOf(reason)}): create the session again`;
    this.lost ??= new SanderlingError('ENGINE_STOPPED', message);
    for (const reject of this.#waiting) reject(this.lost);
  }
}
