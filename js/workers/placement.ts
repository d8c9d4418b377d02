/** Where a session runs: in a worker and with threads, or with what the host allows of those. */

import { host } from '#host';
import type { SanderlingError } from '../errors.js';
import { warnOnce } from '../log.js';
import { reasonOf } from '../messages.js';
import type { SessionOptions } from '../options.js';

export interface Place {
  readonly inWorker: boolean;
  readonly mayHaveThreads: boolean;
}

/** An engine whose wasm is sound did not start in its place. */
export class Refusal {
  constructor(
    readonly error: SanderlingError,
    readonly hadThreads: boolean,
  ) {}
}

/** Calls `load` for the best place, and again for a lesser one while it throws a Refusal. */
export async function inBestPlace<T>(
  options: SessionOptions,
  load: (place: Place) => Promise<T>,
  place: Place = { inWorker: options.worker ?? host.isMainThread(), mayHaveThreads: true },
): Promise<T> {
  try {
    return await load(place);
  } catch (refusal) {
    if (!(refusal instanceof Refusal)) throw refusal;
    const { error, hadThreads } = refusal;
    // Threads need both a shared memory and workers. Short of memory, a worker is not the cause.
    const blamesWorker = place.inWorker && error.code !== 'OUT_OF_MEMORY';
    if (blamesWorker ? options.worker : !hadThreads) throw error;
    const lesser = { inWorker: place.inWorker && !blamesWorker, mayHaveThreads: false };
    const loaded = await inBestPlace(options, load, lesser);
    const outcome = blamesWorker ? 'in place, and block this thread' : 'on one thread';
    warnOnce(options, `sessions run ${outcome}. ${reasonOf(error)}`);
    return loaded;
  }
}
