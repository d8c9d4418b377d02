// Engines that continue a prompt greedily, in a page or outside it, and how they are timed.
import { readFileSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';

import type { Setup, Speech } from '../page/decoding_jobs.js';
import type { RemoteJobs } from '../stage.js';

/** `reuse` is the option of our `generate`. */
export type Speaker = (prompt: number[], count: number, reuse?: boolean) => Promise<Speech>;

/** Tokens a second. */
export interface Pace {
  prompt: number;
  decoding: number;
}

// Engines that round differently part ways at a near tie, but SmolLM2's exports all begin alike.
const SURE_TOKENS = 2;
// Idle threads spin for a moment before they sleep, on cores that the next engine needs.
const SPIN_MILLISECONDS = 150;

export async function speakerIn(page: RemoteJobs, setup: Setup): Promise<Speaker> {
  const speaker = await page.openSpeaker(setup);
  return (prompt, count, reuse = true) => page.speak(speaker, prompt, count, reuse);
}

/** The prompt of a decoder's folder, and the tokens that native onnxruntime gives after it. */
export function recordOf(folder: string): { prompt: number[]; tokens: number[] } {
  return JSON.parse(readFileSync(`${folder}/generation.json`, 'utf8'));
}

/** Throws unless `speak` gives the first `count` tokens of the record in `folder`. */
export async function expectRecorded(
  name: string,
  speak: Speaker,
  folder: string,
  count = SURE_TOKENS,
) {
  const record = recordOf(folder);
  const tokens = (await speak(record.prompt, count)).tokens.join();
  if (tokens !== record.tokens.slice(0, count).join())
    throw new Error(`${name} generates ${tokens}.`);
}

/** `length` of `tokens`, from `start` on and round again. */
export function excerpt(tokens: number[], length: number, start = 0): number[] {
  return Array.from({ length }, (_, index) => tokens[(start + index) % tokens.length]);
}

/** `count` excerpts of which no two begin alike, so that no engine can reuse a prefix. */
export function freshExcerpts(tokens: number[], length: number, count: number): number[][] {
  const openers = excerpt([...new Set(tokens)], count);
  return openers.map((opener) => excerpt(tokens, length, tokens.indexOf(opener)));
}

/**
 * Gives `speakers` a turn at each of `prompts`, and returns the best pace of each. A turn makes
 * `count` tokens: the first times the prompt, and the others the decoding.
 */
export async function bestPaces(speakers: Speaker[], prompts: number[][], count: number) {
  const best = speakers.map((): Pace => ({ prompt: 0, decoding: 0 }));
  for (const prompt of prompts) {
    for (const [index, speak] of speakers.entries()) {
      await setTimeout(SPIN_MILLISECONDS);
      const { times } = await speak(prompt, count);
      if (times.length !== count) throw new Error(`${times.length} of ${count} tokens came.`);
      const [first, last] = [times[0], times[count - 1]];
      best[index] = {
        prompt: Math.max(best[index].prompt, (1000 * prompt.length) / first),
        decoding: Math.max(best[index].decoding, (1000 * (count - 1)) / (last - first)),
      };
    }
  }
  return best;
}
