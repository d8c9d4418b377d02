// How soon a session is free after an abort, and how long the page's thread ever stalls.
// Usage: responsiveness.ts [MODEL], a name of the benchmark's set whose runs are long.
import { build } from 'esbuild';

import { launchChromium } from '../tools/web/browsers.js';
import { locate, ROOT } from '../tools/locate.js';
import { serveFolders } from '../tools/web/static_server.js';
import { Table } from './table.js';

const BUNDLE = `${ROOT}build/bench-responsiveness`;

const entryPoints = [`${ROOT}bench/page/responsiveness.ts`];
await build({ entryPoints, outdir: BUNDLE, bundle: true, format: 'esm' });
const mounts = {
  '/': `${ROOT}tools/web/empty_page`,
  '/model/': locate('model', process.argv[2] ?? 'whisper_tiny_encoder'),
  '/dist/': `${ROOT}dist`,
  '/bundle/': BUNDLE,
};

const browser = await launchChromium();
const titles = ['Threads', 'Run', 'Abort, median', 'Abort, worst', 'Stall in load', 'Stall in run'];
const table = new Table(['Page (times in ms)', ...titles]);
for (const isolated of [false, true]) {
  const server = await serveFolders(mounts, { isolated });
  const page = await browser.newPage();
  await page.goto(`${server.url}/`);
  const figures = await page.evaluate<number[]>(
    "import('/bundle/responsiveness.js').then(({ measure }) => measure('/model/'))",
  );
  table.row([isolated ? 'isolated' : 'not isolated', ...figures]);
  await Promise.all([page.close(), server.close()]);
}
await browser.close();
