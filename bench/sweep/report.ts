// Races every case of cases.txt, and prints each against the peer and against its bound.
import { readFileSync } from 'node:fs';

import { urlOf } from '../../tools/web/stage.js';
import type { Context } from '../measurements.js';
import { geometricMean, ratio, Table } from '../table.js';

// The product whose rate stands for that of the processor: its operands fit the caches.
const FASTEST_PRODUCT = 'MatMul(float[120,384], const float[384,1536])';

const COLUMNS = [
  'Ratio',
  'With outputs',
  'Peer, ms',
  'Ours, ms',
  'In kernels, ms',
  'Over the bound',
];

/** `folder` holds the cases. Those run that contain one of `filters`, or all if there is none. */
export async function printSweep(folder: string, filters: string[], context: Context) {
  const { stage, peer, settings, seconds } = context;
  const index = JSON.parse(readFileSync(`${folder}/index.json`, 'utf8')) as Record<string, string>;
  const titles = Object.keys(index).filter(
    (title) => filters.length === 0 || filters.some((filter) => title.includes(filter)),
  );
  const table = new Table(['Case', ...COLUMNS], Math.max(...titles.map(({ length }) => length)));
  const advantages: number[][] = [];
  await stage.inNewPage(async (page) => {
    const measure = (title: string) =>
      page.raceCase(peer, `${urlOf(folder)}${index[title]}/`, settings, seconds);
    const fastest = await measure(FASTEST_PRODUCT);
    for (const title of titles) {
      try {
        const { ours, theirs, kernels, flops, copy, ...full } = await measure(title);
        const bound = Math.max(copy, (flops / fastest.flops) * fastest.kernels);
        const pair = [theirs / ours, full.theirsInFull / full.oursInFull];
        table.row([title, ...pair.map(ratio), theirs, ours, kernels, ratio(kernels / bound)]);
        advantages.push(pair);
      } catch (error) {
        table.row([`${title}: ${String(error).split('\n')[0]}`]);
        process.exitCode = 1;
      }
    }
  });
  if (process.exitCode) return;
  const columns = [0, 1].map((column) => advantages.map((pair) => pair[column]));
  table.row(['Geometric mean', ...columns.map(geometricMean).map(ratio)]);
  const losses = columns.map((column) => column.filter((advantage) => advantage < 1).length);
  table.row([`Slower than the peer, of ${titles.length}`, ...losses]);
}
