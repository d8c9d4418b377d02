// Races transformers.js on the packed tarball against the same on onnxruntime-web, in one page.
// Usage: npm run bench:clients -- [--threads N] [embed] [generate]
import { parseArgs } from 'node:util';

import { build } from 'esbuild';

import { encoderFolder, hubFolder, serveClients } from '../tools/apps/clients.js';
import { Project } from '../tools/apps/project.js';
import { launchChromium } from '../tools/web/browsers.js';
import { locate, ROOT } from '../tools/locate.js';
import type { Timing } from './page/timing.js';
import { ratio, Table } from './table.js';

/** For each function of page/clients.ts, the models that it needs and its arguments by title. */
const JOBS: Record<string, { models(): Record<string, string>; cases: Record<string, unknown[]> }> =
  {
    embed: {
      models: () => ({ '/models/encoder/': encoderFolder() }),
      cases: {
        'MiniLM, a sentence': ['fp32', 1, 1],
        'MiniLM, 2 paragraphs': ['fp32', 2, 7],
        'MiniLM int8, a sentence': ['q8', 1, 1],
        'MiniLM int8, 2 paragraphs': ['q8', 2, 7],
      },
    },
    generate: {
      models: () => ({
        '/models/decoder/': hubFolder('distilbert/distilgpt2'),
        '/models/decoder/onnx/': locate('decoder', 'distilgpt2'),
      }),
      cases: { 'DistilGPT2, 32 tokens': [32] },
    },
  };

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { threads: { type: 'string', default: '1' } },
});
const jobs = Object.entries(JOBS).filter(([job]) => !positionals[0] || positionals.includes(job));

const app = await new Project().installTarball({ thirdParties: true });
const models = Object.assign({}, ...jobs.map(([, job]) => job.models()));
const server = await serveClients(app, ['transformers'], models);
const browser = await launchChromium();
try {
  const entryPoints = [`${ROOT}bench/page/clients.ts`];
  await build({ entryPoints, outdir: app.path('public'), bundle: true, format: 'esm' });
  const table = new Table(['Pipeline', 'Ratio', 'Peer, ms', 'Ours, ms'], 26);
  for (const [job, { cases }] of jobs) {
    for (const [title, rest] of Object.entries(cases)) {
      const page = await browser.newPage();
      await page.goto(`${server.url}/`);
      const call = `(it) => it.${job}(...${JSON.stringify([Number(values.threads), ...rest])})`;
      const [ours, peer] = await page.evaluate<Timing[]>(`import('/clients.js').then(${call})`);
      table.row([title, ratio(peer.median / ours.median), peer.median, ours.median]);
      await page.close();
    }
  }
} finally {
  await Promise.all([browser.close(), server.close(), app.remove()]);
}
