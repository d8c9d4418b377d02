import assert from 'node:assert/strict';
import { describe, test } from 'node:test';

import { bytesOf } from '../../js/element_types.js';
import { GpuCounter } from '../../tools/gpu/counter.js';
import { open } from '../node/support/checks.js';
import { decodeByHand, llama, promptOf, tokensOf } from '../node/support/decoders.js';
import { testDecoderFolders, testGenerating } from '../node/support/generate_suite.js';
import { writeModel } from '../node/support/model_writer.js';
import { IN_PLACE, IN_WORKER, useDevice } from './support/devices.js';

describe('in a worker', () => testGenerating(IN_WORKER));

testDecoderFolders(IN_PLACE);

test('a greedy step is one submit and one read-back, and creates nothing', async (t) => {
  await useDevice(t);
  const counter = new GpuCounter();
  t.after(() => counter.stop());
  const text = (await open(t, writeModel(llama()), IN_PLACE)).generate(promptOf(10));
  for (let i = 0; i < 4; i++) await text.next();
  const { submits, readBacks, buffers, bindGroups, pipelines } = await counter.during(() =>
    text.next(),
  );
  assert.deepEqual([submits, readBacks, buffers, bindGroups, pipelines], [1, 1, 0, 0, 0]);
});

test('sampling gives the text that it gives on the CPU', async (t) => {
  const options = { maxTokens: 8, topK: 5, repetitionPenalty: 1.2, seed: 3 };
  const model = writeModel(llama());
  assert.deepEqual(
    await tokensOf(await open(t, model, IN_PLACE), promptOf(10), options),
    await tokensOf(await open(t, model), promptOf(10), options),
  );
});

test('external weights go to the GPU as they arrive', async (t) => {
  await useDevice(t);
  const model = llama();
  const reference = await open(t, writeModel(model));
  const externalData = Object.entries(model.initializers ?? {}).map(([path, tensor]) => {
    const { type, dims, data } = tensor as { type: 'float32'; dims: number[]; data: Float32Array };
    Object.assign(model.initializers ?? {}, {
      [path]: { type, dims, external: { location: path } },
    });
    return { path, data: bytesOf(data) };
  });
  const counter = new GpuCounter();
  t.after(() => counter.stop());
  let earlyBytes = 0;
  const onProgress = () => (earlyBytes = counter.liveBytes);
  const session = await open(t, writeModel(model), { ...IN_PLACE, externalData, onProgress });
  assert.ok(earlyBytes >= externalData[0].data.length);
  assert.deepEqual(
    await tokensOf(session, promptOf(10), { maxTokens: 5 }),
    await decodeByHand(reference, promptOf(10), 5),
  );
});
