/** The page's side of `generate`: it checks the options, and asks the engine for token after token. */

import { abortable, throwIfAborted } from './abortable.js';
import type { GenerationStart, Sampling, WireTensor } from './engine/protocol.js';
import { describe, invalidInput } from './messages.js';
import { checkSignal, MAX_SIZE } from './options.js';
import type { Feeds } from './values.js';

export type Tokens = ArrayLike<number> | ArrayLike<bigint>;

export interface GenerateOptions {
  /** The most tokens to yield. By default there is no limit. */
  maxTokens?: number;
  /** Tokens that end the text, and are not yielded. */
  stopTokens?: Tokens;
  /** 0 takes the likeliest token. It is 1 if `topK`, `topP` or `seed` is given, and else 0. */
  temperature?: number;
  /** Samples among so many of the likeliest tokens. */
  topK?: number;
  /** Samples among the fewest tokens that together are this likely. */
  topP?: number;
  /** Above 1, makes the tokens of the prompt and of the text so far less likely. */
  repetitionPenalty?: number;
  /** One seed gives one text. By default it is random. */
  seed?: number;
  /** Further inputs, such as an encoder's output. */
  feeds?: Feeds;
  /** By default the session keeps the last cache, and reads only what a prompt adds to it. */
  reuse?: boolean;
  signal?: AbortSignal;
}

/** One generation in an engine. */
export interface Decoding {
  /** Whether the engine can work while the caller does. */
  readonly inWorker: boolean;
  /** Gives the next token. Only the first call has arguments. */
  step(start?: GenerationStart, feeds?: Feeds, signal?: AbortSignal): Promise<number>;
  end(): void;
}

export async function* generate(
  decoding: Decoding,
  prompt: Tokens,
  options: GenerateOptions = {},
): AsyncGenerator<number, void, undefined> {
  if (typeof options !== 'object' || !options) {
    throw invalidInput(`the options are ${describe(options)}, not an object`);
  }
  const { signal, feeds = {}, reuse = true } = options;
  checkSignal(signal);
  const maxTokens = numberOf(options, 'maxTokens') ?? Infinity;
  const stops = new Set(tokensOf(options.stopTokens ?? [], 'the option stopTokens'));
  const data = tokensOf(prompt, 'the prompt');
  const tokens: WireTensor = { kind: 'tensor', type: 'int32', dims: [data.length], data };
  const start = { prompt: tokens, ...samplingOf(options), reuse: Boolean(reuse) };
  if (maxTokens === 0) return;

  const asked: Promise<number>[] = [];
  const ask = () => {
    const token = decoding.step();
    // The caller may leave before it is wanted.
    token.catch(() => undefined);
    asked.push(token);
  };
  try {
    let token = await decoding.step(start, feeds, signal);
    for (let left = maxTokens - 1; !stops.has(token); left--) {
      // A worker goes on to the next token while this one is shown.
      if (decoding.inWorker && left > 0 && asked.length === 0) ask();
      yield token;
      if (left === 0) return;
      throwIfAborted(signal);
      while (asked.length < Math.min(left, decoding.inWorker ? 2 : 1)) ask();
      // A step is short, and cutting it off would lose the cache.
      token = await abortable(asked.shift() as Promise<number>, signal, (step) => step);
    }
  } finally {
    decoding.end();
  }
}

const isCount = (value: number) => value >= 0 && (Number.isInteger(value) || value === Infinity);

const RANGES = {
  maxTokens: [isCount, 'a count'],
  topK: [isCount, 'a count'],
  topP: [(value) => value > 0 && value <= 1, 'above 0 and at most 1'],
  temperature: [(value) => value >= 0 && value < Infinity, 'a number from 0 on'],
  repetitionPenalty: [(value) => value > 0 && value < Infinity, 'a number above 0'],
  seed: [Number.isSafeInteger, 'an integer'],
} satisfies Record<string, [(value: number) => boolean, string]>;

function numberOf(options: GenerateOptions, name: keyof typeof RANGES): number | undefined {
  const value = options[name] ?? undefined;
  const [isValid, expected] = RANGES[name];
  if (value === undefined || (typeof value === 'number' && isValid(value))) return value;
  const found = typeof value === 'number' ? value : describe(value);
  throw invalidInput(`the option ${name} is ${found}, not ${expected}`);
}

function samplingOf(options: GenerateOptions): Sampling {
  const topK = numberOf(options, 'topK');
  const topP = numberOf(options, 'topP');
  const seed = numberOf(options, 'seed');
  return {
    temperature: numberOf(options, 'temperature') ?? Number((topK ?? topP ?? seed) !== undefined),
    topK: Math.min(topK ?? 0, MAX_SIZE),
    topP: topP ?? 1,
    repetitionPenalty: numberOf(options, 'repetitionPenalty') ?? 1,
    seed: seed ?? Math.floor(Math.random() * Number.MAX_SAFE_INTEGER),
  };
}

function tokensOf(list: Tokens, subject: string): Int32Array {
  if (!Array.isArray(list) && !ArrayBuffer.isView(list)) {
    throw invalidInput(`${subject} is ${describe(list)}, not an array of token ids`);
  }
  return Int32Array.from(list as ArrayLike<unknown>, (token, index) => {
    const isNumeric = typeof token === 'number' || typeof token === 'bigint';
    if (isNumeric && Number(token) === (Number(token) | 0)) return Number(token);
    const found = isNumeric ? token : describe(token);
    throw invalidInput(`token ${index} of ${subject} is ${found}, which is in no vocabulary`);
  });
}
