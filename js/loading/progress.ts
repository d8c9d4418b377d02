import type { Progress } from '../options.js';

/** Counts the bytes of a model and of its external data. Only the last report is complete. */
export class ProgressMeter {
  #loaded = 0;
  #total: number | undefined = 0;

  constructor(private readonly report: (progress: Progress) => void) {}

  /** Adds a file's `size` to the total, in place of the `estimate` that was added for it. */
  expect(size: number | undefined, estimate = 0): void {
    if (size === undefined) this.#total = undefined;
    else if (this.#total !== undefined) this.#total += size - estimate;
  }

  advance(bytes: number): void {
    this.#loaded += bytes;
    // Across origins, the length may be that of a compressed body, and nothing says so.
    if (this.#loaded > (this.#total ?? 0)) this.#total = undefined;
    // The end of the model's file may yet reveal external data.
    if (this.#loaded !== this.#total) this.report({ loaded: this.#loaded, total: this.#total });
  }

  /** After the last byte of the last file. */
  finish(): void {
    if (this.#total !== undefined) this.report({ loaded: this.#loaded, total: this.#loaded });
  }
}
