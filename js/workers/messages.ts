/** The messages by which a worker offers the methods of its Engine. */

import type { Method } from '../engine/calls.js';
import { itemsOf, type EngineSetup, type WireFeeds } from '../engine/protocol.js';
import type { ErrorCode } from '../errors.js';
import type { LoadJob, Notice } from '../loading/model_loader.js';

export type Request =
  | { readonly id: number; readonly method: 'create'; readonly args: [EngineSetup] }
  | { readonly id: number; readonly method: 'download'; readonly args: [LoadJob] }
  | { readonly id: number; readonly method: 'cancel'; readonly args: [session: number] }
  | {
      readonly id: number;
      readonly method: Method;
      readonly args: unknown[];
      /** The memory of a Mailbox, at which to listen after the reply. */
      readonly mailbox?: SharedArrayBuffer;
    };

export interface Reply {
  /** That of the Request. For a run from the mailbox, it is the run's own, negated. */
  readonly id: number;
  readonly result?: unknown;
  /** Without a code, the error is not the engine's own, and the engine cannot be trusted. */
  readonly error?: { readonly code?: ErrorCode; readonly message: string };
}

/** News of the download `id`, before its reply. */
export interface News {
  readonly id: number;
  readonly notice: Notice;
}

/**
 * A message for a thread, which the worker's owner starts and passes it on to. A busy worker would
 * hold up the start of its own children, and Firefox under WebDriver may hang as it makes one.
 */
export interface ForThread {
  readonly thread: number;
  readonly message: unknown;
}

/** The buffers under `values` that can be handed over, each once. */
export function buffersOf(values: WireFeeds): ArrayBuffer[] {
  const buffers = new Set<ArrayBuffer>();
  for (const item of itemsOf(values)) {
    const buffer = item?.kind === 'tensor' && ArrayBuffer.isView(item.data) && item.data.buffer;
    if (buffer instanceof ArrayBuffer) buffers.add(buffer);
  }
  return [...buffers];
}
