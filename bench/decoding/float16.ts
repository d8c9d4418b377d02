// SmolLM2 in float16, also against another build of ours, which need not have `generate`.
import { urlOf } from '../../tools/web/stage.js';
import type { Setup } from '../page/decoding_jobs.js';
import { Table } from '../table.js';
import { footprint, FOOTPRINT_TITLES } from './footprint.js';
import { bestPaces, expectRecorded, freshExcerpts, recordOf, speakerIn } from './speakers.js';
import { IN_WORKER, type Measurement, pageOfText, type Venue } from './venue.js';

const [PROMPT, STEPS] = [64, 8];

async function print(venue: Venue): Promise<void> {
  const folder = venue.folders.smollm2_fp16;
  const common = { url: urlOf(folder), settings: IN_WORKER };
  const setups = new Map<string, Setup>([['Ours, generate', { way: 'generate', ...common }]]);
  if (venue.hasBaseline) {
    setups.set('Ours, run', { way: 'run', engine: 'sanderling', ...common });
    setups.set('Baseline, run', { way: 'run', engine: 'baseline', ...common });
  }
  const prompts = freshExcerpts(await pageOfText(), PROMPT, venue.turns);
  const paces = await venue.stage.inNewPage(async (page) => {
    const speakers = [];
    for (const [name, setup] of setups) {
      const speak = await speakerIn(page, setup);
      await expectRecorded(name, speak, folder);
      speakers.push(speak);
    }
    return bestPaces(speakers, prompts, STEPS + 1);
  });
  const table = new Table(['Engine', 'Prompt, tokens/s', 'Decoding', ...FOOTPRINT_TITLES]);
  for (const [index, [name, setup]] of [...setups].entries()) {
    const memory = await footprint(folder, setup, recordOf(folder).prompt, venue);
    table.row([name, paces[index].prompt, paces[index].decoding, ...memory]);
  }
}

export const FLOAT16: Measurement = {
  title: `SmolLM2 in float16: its pace with a prompt of ${PROMPT}, and its memory with a short one.`,
  needs: ['smollm2_fp16'],
  print,
};
