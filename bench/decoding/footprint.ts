// The memory that SmolLM2 takes.
import { statSync } from 'node:fs';

import { urlOf } from '../../tools/web/stage.js';
import { medianPeak } from '../measurements.js';
import type { Setup } from '../page/decoding_jobs.js';
import { ratio, Table } from '../table.js';
import { excerpt, speakerIn } from './speakers.js';
import { FOUR_BIT_EXPORTS, IN_WORKER, type Measurement, pageOfText, type Venue } from './venue.js';

const [LONG_PROMPT, TOKENS] = [1000, 8];

export const FOOTPRINT_TITLES = ['File, MB', 'Rise of the peak, MB', 'Over the file'];

/** The cells under `FOOTPRINT_TITLES`, for loading `folder` and a few tokens after `prompt`. */
export async function footprint(folder: string, setup: Setup, prompt: number[], venue: Venue) {
  const peak = await medianPeak(
    setup.way === 'run' ? setup.engine : 'sanderling',
    { ...venue, settings: IN_WORKER },
    async (page) => (await speakerIn(page, setup))(prompt, TOKENS),
    1,
  );
  const file = statSync(`${folder}/model.onnx`).size + statSync(`${folder}/model.onnx.data`).size;
  return [file / 1e6, peak / 1e6, ratio(peak / file)];
}

async function print(venue: Venue): Promise<void> {
  const table = new Table(['Model', ...FOOTPRINT_TITLES]);
  const prompt = excerpt(await pageOfText(), LONG_PROMPT);
  for (const model of FOUR_BIT_EXPORTS) {
    const folder = venue.folders[model];
    const setup = { way: 'generate', url: urlOf(folder), settings: IN_WORKER } as const;
    table.row([model, ...(await footprint(folder, setup, prompt, venue))]);
  }
}

export const MEMORY: Measurement = {
  title: 'Loading a model and generating from a prompt of 1,000 tokens.',
  needs: FOUR_BIT_EXPORTS,
  print,
};
