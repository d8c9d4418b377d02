// Long loops on the page's thread, which leave it free to paint and to hear Cancel.
import type { Task } from '../status.js';

// At up to 40 ns an element, as for 64-bit integers, a slice takes under a frame.
const SLICE = 2 ** 18;

/** Calls `visit` with each index below `length`. */
export async function forEachIndex(
  length: number,
  activity: string,
  task: Task,
  visit: (index: number) => void,
): Promise<void> {
  for (let start = 0; start < length; start += SLICE) {
    if (length > SLICE) {
      task.report(activity, start / length);
      await new Promise((resolve) => setTimeout(resolve));
    }
    task.signal.throwIfAborted();
    const end = Math.min(length, start + SLICE);
    for (let index = start; index < end; index++) visit(index);
  }
}
