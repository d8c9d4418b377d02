// Runs whole models in Chromium, in a worker: with plain SIMD on one thread, and relaxed on two.
import assert from 'node:assert/strict';
import { basename } from 'node:path';
import { after, before, test } from 'node:test';

import { ROOT } from '../../tools/locate.js';
import { launchChromium } from '../../tools/web/browsers.js';
import { Stage, urlOf } from '../../tools/web/stage.js';
import { MODEL_FOLDERS } from '../model_folders.js';
import type * as jobs from './folder_jobs.js';

let stage: Stage<typeof jobs>;

before(async () => {
  const module = `${ROOT}tests/browser/folder_jobs.ts`;
  stage = await Stage.open(await launchChromium(), module, MODEL_FOLDERS);
});
after(() => stage.close());

for (const folder of MODEL_FOLDERS) {
  test(`${basename(folder)} gives its outputs`, async () => {
    await stage.inNewPage(async (page) => {
      assert.deepEqual(await page.check(urlOf(folder), 'fixed', 1), ['plain', 1, []]);
      assert.deepEqual(await page.check(urlOf(folder), 'relaxed', 2), ['relaxed', 2, []]);
    });
  });
}
