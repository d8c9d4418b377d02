// Pictures from each of a browser's sources: on the CPU in three browsers, and on Chromium's WebGPU.
import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { after, before, describe, test } from 'node:test';

import { build } from 'esbuild';

import { ROOT } from '../../tools/locate.js';
import { serveFolders, type StaticServer } from '../../tools/web/static_server.js';
import { VISITORS } from '../package/support/visitors.js';
import type { Reports } from './picture_jobs.js';

const SITE = `${ROOT}build/stage/pictures`;

let site: StaticServer;
let otherOrigin: StaticServer;

before(async () => {
  const entryPoints = { jobs: `${ROOT}tests/browser/picture_jobs.ts` };
  await build({ entryPoints, outdir: SITE, bundle: true, format: 'esm' });
  writeFileSync(
    `${SITE}/index.html`,
    '<!doctype html><script type="module" src="jobs.js"></script>',
  );
  site = await serveFolders({ '/': SITE, '/dist/': `${ROOT}dist` });
  otherOrigin = await serveFolders({ '/': `${ROOT}docs` });
});
after(() => Promise.all([site.close(), otherOrigin.close()]));

function assertWithin(errors: Record<string, number>, bytes: number): void {
  const wrong = Object.entries(errors).filter(([, it]) => typeof it !== 'number' || it > bytes);
  assert.deepEqual(wrong, []);
}

// Samples are rounded, and a browser's own conversion has coarse factors. BT.601 in place of BT.709
// would be off by about 8.
const YUV_ERROR = 3;

const CAUSES = {
  frame: /the VideoFrame is closed/,
  bitmap: /the ImageBitmap is closed/,
  video: /the video has no picture yet/,
  image: /the image has not loaded/,
  empty: /the canvas has no area/,
  tainted: /tainted by pixels from another origin/,
  foreign: /tainted by pixels from another origin/,
};

const CHECKS: { [Job in keyof Reports]: [title: string, check: (report: Reports[Job]) => void] } = {
  sources: ['each kind of source gives its pixels', (errors) => assertWithin(errors, 0.05)],
  files: ['a turned photo and an SVG are as drawn', (errors) => assertWithin(errors, 0.05)],
  frames: ["a camera's formats give their colours", (errors) => assertWithin(errors, YUV_ERROR)],
  rareFrames: [
    'other formats, colours and crops are as drawn',
    (errors) => assertWithin(errors, YUV_ERROR),
  ],
  video: [
    'one Picture follows a video',
    (report) => assert.deepEqual(report, { colours: ['1,0,0', '0,0,1'] }),
  ],
  errors: [
    'a source that cannot be read says why, and the session goes on',
    ({ messages, sizeAfterwards }) => {
      for (const [name, cause] of Object.entries(CAUSES)) {
        assert.match(messages[name], /^INVALID_INPUT: The picture for the input "x"/);
        assert.match(messages[name], cause);
      }
      assert.equal(sizeAfterwards, 3 * 12 * 12);
    },
  ],
  latest: [
    'latest drops the frames in between',
    (report) => assert.deepEqual(report, { outcomes: [10, 'AbortError', 'AbortError', 40] }),
  ],
  masks: [
    'toImageData takes a mask',
    (report) =>
      assert.deepEqual(report, {
        gray: new Array(4).fill('2x1 51,51,51,255,255,255,255,255'),
        alpha: '1x2 51,51,51,51,255,255,255,255',
      }),
  ],
};

const ALL = Object.keys(CHECKS) as (keyof Reports)[];
// Only Chromium makes all the rare frames, and WebKitGTK plays no canvas as a video.
const BASIC = ['sources', 'files', 'frames', 'errors', 'latest', 'masks'] as const;

const VISITS = [
  ['chromium', 'provider=wasm', ALL],
  ['chromium', 'provider=wasm&in-place', ALL],
  ['chromium', 'provider=webgpu', ALL],
  ['firefox', 'provider=wasm', [...BASIC, 'video']],
  ['webkit', 'provider=wasm', BASIC],
] as const;

for (const [browser, settings, jobs] of VISITS) {
  describe(`${browser}, ${settings}`, () => {
    let reports: Reports;
    before(async () => {
      const query = [
        settings,
        `foreign=${otherOrigin.url}/demo.png`,
        ...jobs.map((it) => `job=${it}`),
      ];
      const visitor = await VISITORS[browser]();
      const visit = visitor.visit(`${site.url}/?${query.join('&')}`);
      reports = (await visit.finally(() => visitor.close())) as Reports;
    });
    for (const job of jobs) test(CHECKS[job][0], () => CHECKS[job][1](reports[job] as never));
  });
}
