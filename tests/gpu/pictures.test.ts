// Pictures that the GPU converts. tests/browser/pictures.test.ts has a browser's own sources.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { Picture, Tensor, type PictureOptions } from 'sanderling';
import { GpuCounter } from '../../tools/gpu/counter.js';
import { fails, open } from '../node/support/checks.js';
import { echoModel, gpuEchoModel, largestDifference, noise } from '../node/support/pictures.js';
import { GPU_MODES, IN_PLACE, useDevice } from './support/devices.js';

const OPTIONS: PictureOptions[] = [
  { fit: 'cover', channels: 'gray' },
  { fit: 'contain', channels: 'BGR', padding: [1, 2, 3], mean: [0.1, 0.2, 0.3], std: [1, 2, 3] },
  {},
];

// The CPU's weights have 14 bits, so a rounded element may fall on the other side.
const PORTS: [port: string, tolerance: number][] = [
  ['float32[1,3,9,11]', 0.05 / 255],
  ['float32[1,9,11,3]', 0.05 / 255],
  ['float16[1,3,9,11]', 2 ** -10],
  ['float64[1,3,9,11]', 1e-7],
  ['uint8[1,9,11,3]', 1],
  ['int32[1,3,9,11]', 1],
];

for (const [mode, options] of GPU_MODES) {
  test(`${mode}, every type, layout, fit and depth gives what the CPU gives`, async (t) => {
    for (const [port, tolerance] of PORTS) {
      const model = gpuEchoModel(port);
      const [gpu, cpu] = [await open(t, model, options), await open(t, model, { worker: false })];
      for (const pixels of [noise(67, 29), noise(5, 7, 3), noise(11, 9, 1)]) {
        for (const settings of OPTIONS) {
          const x = new Picture(pixels, settings);
          const [found, expected] = [(await gpu.run({ x })).y, (await cpu.run({ x })).y];
          const difference = largestDifference(found.data, expected.data as Float32Array);
          assert.ok(difference <= tolerance, `${port}, ${settings.fit}: ${difference}`);
        }
      }
    }
  });
}

test('a picture costs one dispatch, creates nothing when warm, and is freed', async (t) => {
  await useDevice(t);
  const counter = new GpuCounter();
  t.after(() => counter.stop());
  const session = await open(t, gpuEchoModel('float32[1,3,8,8]'), IN_PLACE);
  const x = new Picture(noise(40, 30));
  const tensor = new Tensor('float32', new Float32Array(192), [1, 3, 8, 8]);
  for (const feed of [x, tensor]) await session.run({ x: feed });
  const plain = await counter.during(() => session.run({ x: tensor }));
  const counts = await counter.during(() => session.run({ x }));
  assert.deepEqual(counts, {
    ...plain,
    dispatches: plain.dispatches + 1,
    submits: plain.submits + 1,
  });
  assert.equal(counts.buffers + counts.bindGroups + counts.pipelines, 0);
  await session.release();
  assert.equal(counter.liveBytes, 0);
});

test('the CPU converts for a node of its own, and a picture that is too wide for a texture', async (t) => {
  await useDevice(t);
  const x = new Picture({ data: new Uint8Array(20_000).fill(51), width: 20_000, height: 1 });
  for (const model of [echoModel('float32[1,1,1,2]'), gpuEchoModel('float32[1,1,1,2]')]) {
    const { y } = await (await open(t, model, IN_PLACE)).run({ x });
    assert.ok(largestDifference(y.data, [0.2, 0.2]) < 1e-6);
  }
});

test('a run that fails after its picture leaves the session usable, and a lost device stops it', async (t) => {
  const device = await useDevice(t);
  const model = gpuEchoModel('float32[1,3,h,8]');
  const session = await open(t, model, { ...IN_PLACE, memoryLimit: 100_000 });
  const run = (height: number) => session.run({ x: new Picture(noise(9, 9), { height }) });
  await fails(() => run(2000), 'OUT_OF_MEMORY', /memoryLimit/);
  assert.deepEqual((await run(2)).y.size, 48);
  device.destroy();
  await fails(() => run(2), 'ENGINE_STOPPED', /device was lost/);
});
