/** Gets a run's feeds to its engine with as few copies as leave the caller's data alone. */

import { copyFeeds, replaceItems } from './engine/protocol.js';
import type { RunRequest, RunResult, WireTensor, WireValue } from './engine/protocol.js';
import type { FeedMemory } from './feed_memory.js';
import type { KeptValue } from './kept_value.js';
import { buffersOf } from './workers/messages.js';
import type { PooledEngine } from './workers/pool.js';

/** The feeds are read before this returns. */
export function submitRun(
  { connection, inWorker }: PooledEngine,
  request: RunRequest,
  memory: FeedMemory,
): Promise<RunResult> {
  if (!inWorker) return connection.call('run', [request]);
  const send = (given: RunRequest) => connection.call('run', [given], buffersOf(given.feeds));
  // A message would copy a view's whole buffer, and would share a shared one. Copying here and
  // handing the copy over also costs one pass over the data, where cloning costs two.
  return (
    connection.runAtOnce?.(request) ??
    (request.transfer ? send(request) : memory.submit(request, send))
  );
}

/** The same request with copies in place of the `foreign` tensors, which other engines keep. */
export async function withCopiesOf(
  foreign: readonly KeptValue[],
  request: RunRequest,
): Promise<RunRequest> {
  const feeds = copyFeeds(request.feeds);
  const copies = new Map<WireValue, WireTensor>(
    await Promise.all(foreign.map(async (kept) => [kept.wire, await kept.read()] as const)),
  );
  return { ...request, feeds: replaceItems(feeds, copies), transfer: true };
}
