// What a feed of 4 MB adds to a run in the worker, with a model that reads one element of it.
import { ROOT } from '../tools/locate.js';
import { modelFromText } from '../tools/models/onnx_text.js';
import { launchChromium } from '../tools/web/browsers.js';
import { Stage } from '../tools/web/stage.js';
import type * as jobs from './page/feeds.js';
import { Table } from './table.js';

const model = modelFromText(`
  <ir_version: 10, opset_import: ["": 21]>
  first (float[n] x) => (float y) <int64 zero = {0}> { y = Gather(x, zero) }`);

const stage = await Stage.open<typeof jobs>(
  await launchChromium(),
  `${ROOT}bench/page/feeds.ts`,
  [],
);
console.log(`Chromium ${await stage.browser.version()}. Medians in ms.\n`);
const table = new Table(['Engine', 'A tiny feed', '4 MB']);
for (const threads of [1, 2]) {
  const times = await stage.inNewPage((page) => page.measure([...model], threads));
  table.row([threads > 1 ? 'With shared memory' : 'Without', ...times]);
}
await stage.close();
