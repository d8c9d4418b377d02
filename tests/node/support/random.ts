import { Tensor } from 'sanderling';

/** Numbers and tensors that follow from a seed. */
export class Random {
  constructor(private state: number) {}

  /** From 0 up to 1. */
  next(): number {
    this.state = (Math.imul(this.state, 1664525) + 1013904223) >>> 0;
    return this.state / 2 ** 32;
  }

  /** From `low` to `high`, both included. */
  integer(low: number, high: number): number {
    return low + Math.floor(this.next() * (high - low + 1));
  }

  floats(dims: number[], low = -1, high = 1): Tensor {
    return this.#fill('float32', dims, () => low + (high - low) * this.next());
  }

  integers(type: Tensor.Type, dims: number[], low: number, high: number): Tensor {
    return this.#fill(type, dims, () => this.integer(low, high));
  }

  #fill(type: Tensor.Type, dims: number[], draw: () => number): Tensor {
    const length = dims.reduce((count, size) => count * size, 1);
    return new Tensor(type, Array.from({ length }, draw), dims);
  }
}
