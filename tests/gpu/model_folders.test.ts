// Whole models: their answers, and what a warm run asks of WebGPU.
import assert from 'node:assert/strict';
import { basename } from 'node:path';
import { test } from 'node:test';

import { readDataSets } from '../../js/testing/test_case.js';
import { GpuCounter } from '../../tools/gpu/counter.js';
import { locate } from '../../tools/locate.js';
import { MODEL_FOLDERS } from '../model_folders.js';
import { open, readFrom } from '../node/support/checks.js';
import { node, writeModel } from '../node/support/model_writer.js';
import { Random } from '../node/support/random.js';
import { IN_PLACE, useDevice } from './support/devices.js';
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

test('small values between expanded nodes stay on the GPU', async (t) => {
  await useDevice(t);
  const counter = new GpuCounter();
  t.after(() => counter.stop());
  const random = new Random(1);
  const squeezeAndExcite = writeModel({
    inputs: { x: 'float32[1,16,56,56]' },
    initializers: { down: random.floats([4, 16, 1, 1]), up: random.floats([16, 4, 1, 1]) },
    nodes: [
      node('GlobalAveragePool', ['x'], 'means'),
      node('Conv', ['means', 'down'], 'squeezed'),
      node('Relu', ['squeezed'], 'active'),
      node('Conv', ['active', 'up'], 'excited'),
      node('Sigmoid', ['excited'], 'gains'),
      node('Mul', ['x', 'gains'], 'scaled'),
      node('DynamicQuantizeLinear', ['scaled'], ['bytes', 'scale', 'zero']),
      node('DequantizeLinear', ['bytes', 'scale', 'zero'], 'y'),
    ],
    outputs: { y: '' },
  });
  const session = await open(t, squeezeAndExcite, IN_PLACE);
  const { readBacks } = await counter.during(() =>
    session.run({ x: random.floats([1, 16, 56, 56]) }),
  );
  assert.equal(readBacks, 1);
});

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
