// Runs whole models in Chromium, in a worker: with plain SIMD on one thread, and relaxed on two.
import assert from 'node:assert/strict';
import { basename } from 'node:path';
import { after, before, test } from 'node:test';

import { Stage, urlOf } from '../../bench/stage.js';
import { MODEL_FOLDERS } from '../model_folders.js';

let stage: Stage;

before(async () => {
  stage = await Stage.open(MODEL_FOLDERS);
});
after(() => stage.close());

for (const folder of MODEL_FOLDERS) {
  test(`${basename(folder)} gives its outputs`, async () => {
    await stage.inNewPage(async (page) => {
      for (const settings of [
        { plain: true, threads: 1 },
        { plain: false, threads: 2 },
      ]) {
        assert.deepEqual(await page.check(urlOf(folder), { ...settings, worker: true }), []);
      }
    });
  });
}
