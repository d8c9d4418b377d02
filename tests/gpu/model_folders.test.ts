// Whole models: their answers, and what a warm run asks of WebGPU.
import assert from 'node:assert/strict';
import { basename } from 'node:path';
import { test } from 'node:test';

import { readDataSets } from '../../js/testing/test_case.js';
import { GpuCounter } from '../../tools/gpu/counter.js';
import { locate } from '../../tools/locate.js';
import { MODEL_FOLDERS } from '../model_folders.js';
import { readFrom } from '../node/support/checks.js';
import { useDevice } from './support/devices.js';
import { createFrom, problemsOf } from './support/folders.js';
import { placementOf } from './support/placement.js';

for (const folder of MODEL_FOLDERS) {
  test(`${basename(folder)} gives its outputs`, async (t) => {
    await useDevice(t);
    const session = await createFrom(folder);
    t.after(() => session.release());
    assert.deepEqual(await problemsOf(session, folder), []);
  });
}

test('MiniLM crosses once, builds nothing when warm, and compiles nothing for a new length', async (t) => {
  await useDevice(t);
  const counter = new GpuCounter();
  t.after(() => counter.stop());
  const folder = locate('model', 'minilm_shapes');
  const session = await createFrom(folder);
  t.after(() => session.release());
  assert.deepEqual((await placementOf(session)).onCpu, []);
  const [first, second] = await readDataSets(readFrom(folder), session);
  await session.run(first.inputs);
  const warm = await counter.during(() => session.run(first.inputs));
  const { submits, readBacks, buffers, bindGroups, pipelines, dispatches, peakBytes } = warm;
  assert.deepEqual([submits, readBacks, buffers, bindGroups, pipelines], [1, 1, 0, 0, 0]);
  assert.ok(dispatches <= 80 && peakBytes <= 100e6, JSON.stringify(warm));
  assert.equal((await counter.during(() => session.run(second.inputs))).pipelines, 0);
});
