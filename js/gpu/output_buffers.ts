import type { ErrorScopes } from './error_scopes.js';
import { Usage } from './flags.js';
import { roundUp } from './upload.js';

/** Four sizes to an octave, so an output that grows with each run seldom outgrows its buffer. */
function sizeFor(bytes: number): number {
  const step = Math.max(2 ** (Math.floor(Math.log2(bytes)) - 2), 16);
  return roundUp(Math.max(bytes, 1), step);
}

/** The buffers that a session's outputs leave in. That of a disposed tensor serves the next run. */
export class OutputBuffers {
  /** By output. */
  readonly #spares = new Map<number, GPUBuffer>();
  readonly #granted = new WeakSet<GPUBuffer>();
  #isDestroyed = false;

  constructor(
    private readonly scopes: ErrorScopes,
    private readonly largest: number,
  ) {}

  take(output: number, bytes: number): GPUBuffer {
    const size = Math.max(Math.min(sizeFor(bytes), this.largest), bytes);
    const spare = this.#spares.get(output);
    this.#spares.delete(output);
    if (spare?.size === size) return spare;
    spare?.destroy();
    const buffer = this.scopes.allocate(size, Usage.storage, (isGranted) => {
      if (isGranted) this.#granted.add(buffer);
    });
    return buffer;
  }

  giveBack(output: number, buffer: GPUBuffer): void {
    if (this.#isDestroyed || !this.#granted.has(buffer)) return buffer.destroy();
    this.#spares.get(output)?.destroy();
    this.#spares.set(output, buffer);
  }

  destroy(): void {
    this.#isDestroyed = true;
    for (const spare of this.#spares.values()) spare.destroy();
    this.#spares.clear();
  }
}
