// Float32 decoders by `run`: ours, which keeps the cache, against onnxruntime-web.
import { urlOf } from '../../tools/web/stage.js';
import { ratio, Table } from '../table.js';
import { bestPaces, excerpt, expectRecorded, recordOf, speakerIn } from './speakers.js';
import type { Measurement, Venue } from './venue.js';

// Whisper has only 448 positions.
const LENGTHS = { distilgpt2: [32, 512], whisper_tiny: [32, 256] };
const STEPS = 6;
const IN_PAGE = { threads: 1, worker: false, plain: false };

async function print({ stage, folders, turns }: Venue): Promise<void> {
  const table = new Table([
    ...['Model', 'Length', 'Peer, prompt tokens/s', 'Ours, prompt tokens/s', 'Ratio'],
    ...['Peer, ms/token', 'Ours, ms/token', 'Ratio'],
  ]);
  for (const [model, lengths] of Object.entries(LENGTHS)) {
    const [url, { tokens }] = [urlOf(folders[model]), recordOf(folders[model])];
    await stage.inNewPage(async (page) => {
      const speakers = [];
      for (const engine of ['sanderling', 'onnxruntime'] as const) {
        const speak = await speakerIn(page, { way: 'run', engine, url, settings: IN_PAGE });
        await expectRecorded(engine, speak, folders[model], tokens.length);
        speakers.push(speak);
      }
      for (const length of lengths) {
        const prompts = Array(turns).fill(excerpt(tokens, length));
        const [ours, peer] = await bestPaces(speakers, prompts, STEPS + 1);
        table.row([
          ...[model, length, peer.prompt, ours.prompt, ratio(ours.prompt / peer.prompt)],
          ...[1000 / peer.decoding, 1000 / ours.decoding, ratio(ours.decoding / peer.decoding)],
        ]);
      }
    });
  }
}

export const WEB_PEER: Measurement = {
  title: 'Float32 decoders against onnxruntime-web.',
  needs: Object.keys(LENGTHS),
  print,
};
