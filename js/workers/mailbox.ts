/**
 * Short runs that follow each other at once pass through shared memory, with each side waiting
 * actively for the other. A message would wake a sleeping thread each way, which takes several times
 * as long as a small model.
 */

import { LAYOUTS, TYPE_OF_CODE } from '../element_types.js';
import type { NumericData } from '../element_types.js';
import type { RunRequest, RunResult, WireFeeds, WireValue } from '../engine/protocol.js';

/** Neither side waits longer for the other. */
export const PATIENCE_MILLISECONDS = 0.5;
// After this long both threads go back to their event loops, well within a frame.
const SPELL_MILLISECONDS = 8;

// More would take as long to copy as a message takes to arrive.
const CAPACITY = 256 * 1024;
const HEADER_WORDS = 1024;
const ALIGNMENT = 8;

// Two words tell whose turn it is. The others describe a request or its outputs.
const DOOR = 0;
const Door = { closed: 0, open: 1, asked: 2 } as const;
const REPLY = 1;
const Reply = { awaited: 0, ready: 1, byMessage: 2 } as const;
const FIRST_WORD = 2;
const ABSENT = 0;

interface Unanswered {
  readonly request: RunRequest;
  readonly result: RunResult | Promise<RunResult>;
}

function isPlain(request: RunRequest): boolean {
  const { keep, twins, targets, profile, generation, pictures } = request;
  return !(keep.length || twins?.length || targets?.size || profile || generation || pictures);
}

export class Mailbox {
  readonly #words: Int32Array;
  #next = FIRST_WORD;

  constructor(readonly memory = new SharedArrayBuffer(CAPACITY)) {
    this.#words = new Int32Array(memory, 0, HEADER_WORDS);
  }

  /** Gives the result, or tells that it will come by a message, or that nobody was asked. */
  ask(request: RunRequest): RunResult | 'later' | 'unasked' {
    const words = this.#words;
    if (Atomics.load(words, DOOR) !== Door.open || !isPlain(request)) return 'unasked';
    const { id, session, threads, fetches, feeds } = request;
    this.#next = FIRST_WORD;
    this.#putList([id, session, threads, ...fetches]);
    if (!this.#putValues(feeds)) return 'unasked';
    Atomics.store(words, REPLY, Reply.awaited);
    if (!this.#change(DOOR, Door.open, Door.asked)) return 'unasked';

    this.#waitWhile(REPLY, Reply.awaited, Reply.byMessage);
    if (Atomics.load(words, REPLY) !== Reply.ready) return 'later';
    this.#next = FIRST_WORD;
    return { outputs: this.#takeValues((data) => data.slice()) as WireValue[] };
  }

  /** Serves requests for as long as they keep coming. The last may need its reply by a message. */
  listen(run: (request: RunRequest) => RunResult | Promise<RunResult>): Unanswered | undefined {
    const words = this.#words;
    const end = performance.now() + SPELL_MILLISECONDS;
    const offer = ({ outputs }: RunResult) => {
      this.#next = FIRST_WORD;
      if (!this.#putValues(outputs)) return false;
      Atomics.store(words, DOOR, performance.now() < end ? Door.open : Door.closed);
      return this.#change(REPLY, Reply.awaited, Reply.ready);
    };
    Atomics.store(words, DOOR, Door.open);
    for (;;) {
      this.#waitWhile(DOOR, Door.open, Door.closed);
      if (Atomics.load(words, DOOR) !== Door.asked) return undefined;
      const request = this.#takeRequest();
      let result;
      try {
        result = run(request);
        if (!(result instanceof Promise) && offer(result)) continue;
      } catch (error) {
        result = Promise.reject(error);
      }
      Atomics.store(words, DOOR, Door.closed);
      Atomics.store(words, REPLY, Reply.byMessage);
      return { request, result };
    }
  }

  #takeRequest(): RunRequest {
    this.#next = FIRST_WORD;
    const [id, session, threads, ...fetches] = this.#takeList();
    const feeds = this.#takeValues((data) => data);
    return { id, session, threads, fetches, feeds, keep: [], profile: false, transfer: false };
  }

  #change(word: number, from: number, to: number): boolean {
    return Atomics.compareExchange(this.#words, word, from, to) === from;
  }

  /** If the other side does not change `word` in time, this side changes it to `otherwise`. */
  #waitWhile(word: number, value: number, otherwise: number): void {
    const end = performance.now() + PATIENCE_MILLISECONDS;
    while (Atomics.load(this.#words, word) === value && performance.now() < end);
    this.#change(word, value, otherwise);
  }

  #putList(numbers: readonly number[]): void {
    this.#words[this.#next++] = numbers.length;
    for (const number of numbers) this.#words[this.#next++] = number;
  }

  #takeList(): number[] {
    const numbers = [];
    for (let left = this.#words[this.#next++]; left > 0; left--) {
      numbers.push(this.#words[this.#next++]);
    }
    return numbers;
  }

  /** Tells whether they are all tensors of numbers, and fit. */
  #putValues(values: WireFeeds): boolean {
    this.#words[this.#next++] = values.length;
    let offset = this.#words.byteLength;
    for (const value of values) {
      if (value === undefined) {
        this.#putList([ABSENT]);
        continue;
      }
      if (value?.kind !== 'tensor' || Array.isArray(value.data)) return false;
      const { type, dims, data } = value;
      if (offset + data.byteLength > CAPACITY) return false;
      const { code, array } = LAYOUTS[type];
      new array(this.memory, offset, data.length).set(data as never);
      this.#putList([code, offset, data.length, ...dims]);
      offset += Math.ceil(data.byteLength / ALIGNMENT) * ALIGNMENT;
    }
    return this.#next <= HEADER_WORDS;
  }

  #takeValues(own: (data: NumericData) => NumericData): WireFeeds {
    const values: (WireValue | undefined)[] = [];
    for (let left = this.#words[this.#next++]; left > 0; left--) {
      const [code, offset, length, ...dims] = this.#takeList();
      const type = TYPE_OF_CODE[code];
      values.push(
        code === ABSENT
          ? undefined
          : {
              kind: 'tensor',
              type,
              dims,
              data: own(new LAYOUTS[type].array(this.memory, offset, length)),
            },
      );
    }
    return values;
  }
}
