/** Gets a session's runs to its engine, with as few copies as leave the caller's data alone. */

import { throwIfAborted } from './abortable.js';
import { copyFeeds, replaceItems } from './engine/protocol.js';
import type { RunRequest, RunResult, WireTensor, WireValue } from './engine/protocol.js';
import { FeedMemory } from './feed_memory.js';
import type { KeptValue } from './kept_value.js';
import type { RunOptions } from './options.js';
import { closeSnapshot, transferableOf } from './pictures/wire.js';
import { buffersOf } from './workers/messages.js';
import type { PooledEngine } from './workers/pool.js';

export class Submitter {
  readonly #memory: FeedMemory;
  /** Settles when no run is held back on this side. */
  #delayed: Promise<unknown> | undefined;
  /** The last run that went to the engine, until it ends. */
  #running: Promise<RunResult> | undefined;
  /** Rejects the run with `latest` that waits for it. */
  #dropWaiting: (() => void) | undefined;

  /** With `mayShare`, the session may hold tensors of this side's making between its runs. */
  constructor(
    private readonly engine: PooledEngine,
    mayShare: boolean,
  ) {
    this.#memory = new FeedMemory(engine, mayShare);
  }

  /** The feeds are read before this returns. `kept` has those among them that engines keep. */
  submit(request: RunRequest, kept: KeptValue[], { signal, latest }: RunOptions) {
    for (const value of kept) value.hold();
    if (!request.generation) this.#dropWaiting?.();
    const result =
      latest && this.#running
        ? this.#sendAfter(this.#running, request, kept, signal)
        : (this.#running = this.#send(request, kept, signal));
    const end = () => {
      if (this.#running === result) this.#running = undefined;
      this.engine.endRun();
      for (const value of kept) value.drop();
      request.pictures?.forEach(closeSnapshot);
    };
    result.then(end, end);
    return result;
  }

  /** Calls `release` once the engine has heard of every run. */
  close(release: () => Promise<void>): Promise<void> {
    this.#memory.release();
    return this.#delayed?.then(release) ?? release();
  }

  /** The run waits here, since a busy worker would hear of a newer one only after beginning it. */
  #sendAfter(
    running: Promise<unknown>,
    request: RunRequest,
    kept: KeptValue[],
    signal?: AbortSignal,
  ): Promise<RunResult> {
    const feeds = request.transfer ? request.feeds : copyFeeds(request.feeds);
    const result = new Promise<RunResult>((resolve, reject) => {
      const drop = () => {
        this.#dropWaiting = undefined;
        reject(new DOMException('A newer run has taken the place of this one.', 'AbortError'));
      };
      const go = () => {
        if (this.#dropWaiting !== drop) return;
        this.#dropWaiting = undefined;
        if (signal?.aborted) return reject(signal.reason);
        this.#running = result;
        resolve(this.#send({ ...request, feeds, transfer: true }, kept, signal));
      };
      this.#dropWaiting = drop;
      running.then(go, go);
    });
    this.#delayRelease(result);
    return result;
  }

  async #send(request: RunRequest, kept: KeptValue[], signal?: AbortSignal): Promise<RunResult> {
    const { connection, inWorker } = this.engine;
    const foreign = kept.filter((value) => value.engine !== this.engine);
    if (foreign.length > 0) {
      const copying = withCopiesOf(foreign, request);
      this.#delayRelease(copying);
      request = await copying;
      throwIfAborted(signal);
    }
    if (!inWorker) return connection.call('run', [request]);
    const send = (given: RunRequest) => connection.call('run', [given], transferablesOf(given));
    // A message would copy a view's whole buffer, and would share a shared one. Copying here and
    // handing the copy over also costs one pass over the data, where cloning costs two.
    return (
      connection.runAtOnce?.(request) ??
      (request.transfer ? send(request) : this.#memory.submit(request, send))
    );
  }

  #delayRelease(work: Promise<unknown>): void {
    this.#delayed = Promise.allSettled([this.#delayed, work]).then(() => undefined);
  }
}

function transferablesOf({ feeds, pictures }: RunRequest): Transferable[] {
  const buffers = buffersOf(feeds);
  return pictures ? [...buffers, ...pictures.map(transferableOf)] : buffers;
}

/** The same request with copies in place of the `foreign` tensors, which other engines keep. */
async function withCopiesOf(
  foreign: readonly KeptValue[],
  request: RunRequest,
): Promise<RunRequest> {
  const feeds = copyFeeds(request.feeds);
  const copies = new Map<WireValue, WireTensor>(
    await Promise.all(foreign.map(async (kept) => [kept.wire, await kept.read()] as const)),
  );
  return { ...request, feeds: replaceItems(feeds, copies), transfer: true };
}
