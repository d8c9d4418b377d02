import type { ErrorScopes } from './error_scopes.js';
import { Usage } from './flags.js';
import type { Staging } from './staging.js';

// A query set holds at most 4096 timestamps, and a pass takes two.
const PASSES_PER_SET = 2048;
export const BYTES_PER_PASS = 16;

/** Times the compute passes of one submit by the GPU's own clock. */
export class Timestamps {
  /** Of each pass, once the staging buffer has been fetched. */
  readonly milliseconds: Float64Array;
  readonly #sets: GPUQuerySet[] = [];
  readonly #resolved: GPUBuffer;
  #passes = 0;

  constructor(device: GPUDevice, scopes: ErrorScopes, passes: number) {
    this.milliseconds = new Float64Array(passes);
    for (let left = passes; left > 0; left -= PASSES_PER_SET) {
      const count = 2 * Math.min(left, PASSES_PER_SET);
      this.#sets.push(device.createQuerySet({ type: 'timestamp', count }));
    }
    this.#resolved = scopes.allocate(passes * BYTES_PER_PASS, Usage.timestamps, () => undefined);
  }

  nextPass(): GPUComputePassDescriptor {
    const pass = this.#passes++;
    const querySet = this.#sets[Math.floor(pass / PASSES_PER_SET)];
    const first = 2 * (pass % PASSES_PER_SET);
    return {
      timestampWrites: {
        querySet,
        beginningOfPassWriteIndex: first,
        endOfPassWriteIndex: first + 1,
      },
    };
  }

  resolve(encoder: GPUCommandEncoder, staging: Staging): void {
    this.#sets.forEach((set, index) => {
      const offset = index * PASSES_PER_SET * BYTES_PER_PASS;
      encoder.resolveQuerySet(set, 0, set.count, this.#resolved, offset);
    });
    staging.add(encoder, this.#resolved, 0, this.#resolved.size, (bytes) => {
      const stamps = new BigInt64Array(bytes.slice().buffer);
      // A GPU may reset its clock at any time.
      const span = (pass: number) => Math.max(Number(stamps[2 * pass + 1] - stamps[2 * pass]), 0);
      this.milliseconds.set(this.milliseconds.map((_, pass) => span(pass) / 1e6));
    });
  }

  destroy(): void {
    for (const set of this.#sets) set.destroy();
    this.#resolved.destroy();
  }
}
