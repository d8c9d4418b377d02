/**
 * Takes a session's large feeds to its worker in memory that is used again and again. Fresh memory
 * costs a page fault for every 4 KB, which is several times the copy.
 */

import { LAYOUTS } from './element_types.js';
import type { NumericData } from './element_types.js';
import { itemsOf, mapItems } from './engine/protocol.js';
import type { RunRequest, RunResult, WireTensor, WireValue } from './engine/protocol.js';
import { KeptValue } from './kept_value.js';
import type { PooledEngine } from './workers/pool.js';

// The allocator finds a smaller buffer among memory that it has used before.
const LEAST_BYTES = 16 * 1024;
// A larger one is not worth holding between runs.
const MOST_BYTES = 128 * 1024 * 1024;
const ALIGNMENT = 64;

type LargeTensor = WireTensor & { readonly data: NumericData };

function isLarge(value: WireValue | undefined): value is LargeTensor {
  if (value?.kind !== 'tensor' || Array.isArray(value.data)) return false;
  return value.data.byteLength >= LEAST_BYTES && value.data.byteLength <= MOST_BYTES;
}

function roomFor({ data }: LargeTensor): number {
  return Math.ceil(data.byteLength / ALIGNMENT) * ALIGNMENT;
}

/** A tensor in an engine's shared memory, made once an input has had one shape twice in a row. */
interface Slot {
  readonly shape: string;
  isOrdered?: boolean;
  tensor?: { readonly kept: KeptValue; readonly data: NumericData };
}

export class FeedMemory {
  /** It goes to the worker with a run, and comes back with the result. */
  #parcel: ArrayBuffer | undefined;
  /** By the index of the input. A pending run takes out those that it uses. */
  #slots: Map<number, Slot> | undefined;

  /** With `mayShare`, the session may hold tensors of this side's making between its runs. */
  constructor(
    private readonly engine: PooledEngine,
    mayShare: boolean,
  ) {
    if (mayShare && engine.variant.endsWith('threads')) this.#slots = new Map();
  }

  /** Has `send` take the request with copies of its feeds, and with their memory to give away. */
  async submit(
    request: RunRequest,
    send: (copy: RunRequest) => Promise<RunResult>,
  ): Promise<RunResult> {
    const used = new Map<number, Slot>();
    // An output that stays in the engine may be a view of a feed, and a generation holds its feeds.
    const outlives = request.keep.length > 0 || request.twins?.length || request.generation;
    const feeds = outlives
      ? request.feeds
      : request.feeds.map((feed, index) => this.#share(request.session, index, feed, used));
    try {
      const result = await send(this.#packed({ ...request, feeds }));
      this.#parcel = result.parcel ?? this.#parcel;
      return result;
    } finally {
      for (const [index, slot] of used) this.#place(index, slot);
    }
  }

  release(): void {
    for (const { tensor } of this.#slots?.values() ?? []) tensor?.kept.drop();
    this.#slots = this.#parcel = undefined;
  }

  #packed(request: RunRequest): RunRequest {
    const large = itemsOf(request.feeds).filter(isLarge);
    const size = large.reduce((sum, tensor) => sum + roomFor(tensor), 0);
    let parcel: ArrayBuffer | undefined;
    if (size > 0 && size <= MOST_BYTES) {
      parcel = (this.#parcel?.byteLength ?? 0) >= size ? this.#parcel : new ArrayBuffer(size);
      this.#parcel = undefined;
    }
    let offset = 0;
    const copy = (item: WireValue): WireValue => {
      if (item?.kind !== 'tensor') return item;
      if (!parcel || !isLarge(item)) return { ...item, data: item.data.slice() };
      const data = new LAYOUTS[item.type].array(parcel, offset, item.data.length);
      data.set(item.data as never);
      offset += roomFor(item);
      return { ...item, data };
    };
    const feeds = request.feeds.map((feed) => feed && mapItems(feed, copy));
    return { ...request, feeds, parcel, transfer: true };
  }

  /** Writes `feed` straight into the engine if it can, and gives what then stands for it. */
  #share(session: number, index: number, feed: WireValue | undefined, used: Map<number, Slot>) {
    // The engine unpacks narrow elements, and checks bools, as it takes them.
    if (!this.#slots || !isLarge(feed) || LAYOUTS[feed.type].bits < 8 || feed.type === 'bool') {
      return feed;
    }
    const shape = `${feed.type} ${feed.dims}`;
    const slot = this.#slots.get(index);
    if (slot?.shape !== shape) {
      this.#place(index, { shape });
    } else if (slot.tensor) {
      this.#slots.delete(index);
      used.set(index, slot);
      slot.tensor.data.set(feed.data as never);
      return slot.tensor.kept.wire;
    } else if (!slot.isOrdered) {
      slot.isOrdered = true;
      // Without it the feed goes on travelling in the parcel.
      this.#reserve(session, index, feed, slot).catch(() => undefined);
    }
    return feed;
  }

  async #reserve(session: number, index: number, { type, dims }: WireTensor, slot: Slot) {
    const { wire, data } = await this.engine.connection.call('reserve', [session, { type, dims }]);
    slot.tensor = { kept: new KeptValue(this.engine, wire), data };
    if (this.#slots?.get(index) !== slot) slot.tensor.kept.drop();
  }

  #place(index: number, slot: Slot): void {
    (this.#slots ? this.#slots.get(index) : slot)?.tensor?.kept.drop();
    this.#slots?.set(index, slot);
  }
}
