import type { Device } from './device.js';
import type { ErrorScopes } from './error_scopes.js';
import { MAP_FOR_READING, Usage } from './flags.js';
import { roundUp } from './upload.js';

// Outputs that grow a little with each run, as a decoder's do, then seldom need a new buffer.
const HEADROOM = 1.25;

/** Brings ranges of buffers back from the GPU, all through one buffer and one mapping. */
export class Staging {
  #buffer: GPUBuffer | undefined;
  #reads: { readonly bytes: number; deliver(bytes: Uint8Array): void }[] = [];
  #filled = 0;

  constructor(
    private readonly device: Device,
    private readonly scopes: ErrorScopes,
  ) {}

  /** Starts afresh, with room for `bytes`. */
  reserve(bytes: number): void {
    [this.#reads, this.#filled] = [[], 0];
    const held = this.#buffer?.size ?? 0;
    if (bytes <= held) return;
    this.destroy();
    const roomy = Math.min(roundUp(held * HEADROOM, 4), this.device.handle.limits.maxBufferSize);
    this.#buffer = this.scopes.allocate(Math.max(bytes, roomy), Usage.staging, (isGranted) => {
      if (!isGranted) this.destroy();
    });
  }

  /** `deliver` is only lent the bytes. */
  add(
    encoder: GPUCommandEncoder,
    source: GPUBuffer,
    offset: number,
    bytes: number,
    deliver: (bytes: Uint8Array) => void,
  ): void {
    if (!this.#buffer || bytes === 0) return;
    encoder.copyBufferToBuffer(source, offset, this.#buffer, this.#filled, bytes);
    this.#reads.push({ bytes, deliver });
    this.#filled += bytes;
  }

  /** Call it once the copies are submitted, and within `scopes.watch`. It delivers all or none. */
  async fetch(): Promise<void> {
    const buffer = this.#buffer as GPUBuffer;
    const mapping = Promise.allSettled([buffer.mapAsync(MAP_FOR_READING, 0, this.#filled)]);
    const [outcome] = await this.device.until(mapping);
    try {
      await this.scopes.verdict();
      if (outcome.status === 'rejected') throw outcome.reason;
      const mapped = buffer.getMappedRange(0, this.#filled);
      let start = 0;
      for (const { bytes, deliver } of this.#reads) {
        deliver(new Uint8Array(mapped, start, bytes));
        start += bytes;
      }
    } finally {
      if (outcome.status === 'fulfilled') buffer.unmap();
    }
  }

  destroy(): void {
    this.#buffer?.destroy();
    this.#buffer = undefined;
  }
}
