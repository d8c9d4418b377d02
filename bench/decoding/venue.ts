// What the measurements of bench/generate.ts share.
import { readFileSync } from 'node:fs';

import { locate } from '../../tools/locate.js';
import type { Settings } from '../page/engines.js';
import type { BenchStage } from '../stage.js';
import { Native } from './native.js';

export interface Venue {
  stage: BenchStage;
  /** The path of each folder that the measurement needs, all of them on the stage. */
  folders: Record<string, string>;
  /** The address of a tiny model. */
  tinyModel: string;
  /** How many turns each engine gets. */
  turns: number;
  /** Whether the stage has another build of ours. */
  hasBaseline: boolean;
}

export interface Measurement {
  title: string;
  /** Names of decoders in tools/models/model_set.py, or `gguf` and `wllama`. */
  needs: string[];
  print(venue: Venue): Promise<void>;
}

export const FOUR_BIT_EXPORTS = ['smollm2_int4', 'smollm2_q4f16'];

/** As an app has it, but for the threads. */
export const IN_WORKER: Settings = { threads: 1, worker: true, plain: false };

let page: Promise<number[]> | undefined;

/** A page of English in SmolLM2's tokens. */
export function pageOfText(): Promise<number[]> {
  return (page ??= readPage());
}

async function readPage(): Promise<number[]> {
  const wrapped = readFileSync(new URL('page.txt', import.meta.url), 'utf8');
  using native = new Native(locate('decoder', FOUR_BIT_EXPORTS[0]));
  return await native.call('tokenize', wrapped.replace(/(?<=.)\n(?=.)/g, ' '));
}
