// Races onnxruntime-web at greedy decoding: npm run bench:generate -- [DECODER...]
import { statSync } from 'node:fs';

import { locate } from '../tools/locate.js';
import { urlOf } from '../tools/web/stage.js';
import { medianPeak } from './measurements.js';
import { openStage, tinyFolder } from './stage.js';
import { ratio, Table } from './table.js';

// Whisper has only 448 positions.
const LENGTHS = new Map([
  ['smollm2', [32, 512]],
  ['distilgpt2', [32, 512]],
  ['whisper_tiny', [32, 256]],
]);
const TINY_MODEL = tinyFolder();
const settings = { threads: 1, worker: false, plain: false };

const names = process.argv.length > 2 ? process.argv.slice(2) : [...LENGTHS.keys()];
const folders = names.map((name) => locate('decoder', name));
const stage = await openStage([...folders, TINY_MODEL]);
try {
  const table = new Table([
    ...['Model', 'Length', 'Peer, prompt tokens/s', 'Ours, prompt tokens/s', 'Ratio'],
    ...['Peer, ms/token', 'Ours, ms/token', 'Ratio'],
  ]);
  const notes: string[] = [];
  for (const [index, name] of names.entries()) {
    const url = urlOf(folders[index]);
    const lengths = LENGTHS.get(name) ?? [];
    const paces = await stage.inNewPage((page) => page.raceDecoders(url, settings, lengths));
    for (const [row, [ours, peer]] of paces.entries()) {
      const prompts = [1000 / peer.prompt, 1000 / ours.prompt, ratio(peer.prompt / ours.prompt)];
      table.row([
        name,
        lengths[row],
        ...prompts,
        peer.token,
        ours.token,
        ratio(peer.token / ours.token),
      ]);
    }
    if (name !== 'smollm2') continue;
    let cache = 0;
    const context = { stage, settings, tinyModel: urlOf(TINY_MODEL) };
    const peak = await medianPeak('sanderling', context, async (page) => {
      cache = await page.decode('sanderling', url, settings, 512);
    });
    const file = statSync(`${folders[index]}/model.onnx`).size;
    const [peakMB, fileMB, cacheMB] = [peak, file, cache].map((bytes) => Math.round(bytes / 1e6));
    notes.push(
      `${name}: loading and 512 tokens raise the peak by ${peakMB} MB, which is the cache ` +
        `(${cacheMB} MB) and ${ratio((peak - cache) / file)} the file (${fileMB} MB).`,
    );
  }
  console.log(['', ...notes].join('\n'));
} finally {
  await stage.close();
}
