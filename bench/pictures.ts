// What a 720p frame costs on its way into a model, as a Picture and through Tensor.fromImage.
// Usage: pictures.ts [--threads N] [--firefox]
import { parseArgs } from 'node:util';

import { ROOT } from '../tools/locate.js';
import { launchChromium, launchFirefox } from '../tools/web/browsers.js';
import { Stage } from '../tools/web/stage.js';
import type * as jobs from './page/pictures.js';
import { Table } from './table.js';

const { values } = parseArgs({
  options: { threads: { type: 'string', default: '1' }, firefox: { type: 'boolean' } },
});

const browser = await (values.firefox ? launchFirefox() : launchChromium());
const stage = await Stage.open<typeof jobs>(browser, `${ROOT}bench/page/pictures.ts`, []);
console.log(`${await browser.version()}, ${values.threads} thread(s). Medians in ms.\n`);
const table = new Table([
  'From 1280×720',
  'To a square of',
  "Page's thread",
  'Conversion',
  'fromImage',
]);
for (const source of ['video', 'I420 frame', 'NV12 frame', 'canvas', 'ImageData'] as const) {
  for (const [side, fit] of [
    [224, 'fill'],
    [640, 'contain'],
  ] as const) {
    const times = await stage.inNewPage((page) =>
      page.measure(source, side, fit, Number(values.threads)),
    );
    table.row([source, `${side}, ${fit}`, ...times]);
  }
}
await stage.close();
