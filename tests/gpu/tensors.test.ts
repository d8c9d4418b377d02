// Tensors that stay on the GPU, and those in the app's own buffers.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';

import { Tensor } from 'sanderling';
import { GpuCounter } from '../../tools/gpu/counter.js';
import { fails, open, valuesOf } from '../node/support/checks.js';
import { node, writeModel } from '../node/support/model_writer.js';
import { identityModel } from '../node/support/models.js';
import { dataOf, GPU_MODES, IN_PLACE, IN_WORKER } from './support/devices.js';
import { MIXED_FEEDS, mixedModel, rows, swapModel, useDevice } from './support/devices.js';

const ON_GPU = { preferredOutputLocation: 'gpu-buffer' };
const { STORAGE, COPY_SRC, COPY_DST } = GPUBufferUsage;

function upload(device: GPUDevice, values: number[], usage = STORAGE | COPY_SRC | COPY_DST) {
  const buffer = device.createBuffer({ size: 4 * values.length, usage });
  if (usage & COPY_DST) device.queue.writeBuffer(buffer, 0, Float32Array.from(values));
  return buffer;
}

async function download(device: GPUDevice, buffer: GPUBuffer, count: number) {
  const size = 4 * count;
  const staging = device.createBuffer({ size, usage: GPUBufferUsage.MAP_READ | COPY_DST });
  const encoder = device.createCommandEncoder();
  encoder.copyBufferToBuffer(buffer, 0, staging, 0, size);
  device.queue.submit([encoder.finish()]);
  await staging.mapAsync(GPUMapMode.READ);
  return new Float32Array(staging.getMappedRange().slice(0));
}

for (const [mode, options] of GPU_MODES) {
  describe(mode, () => {
    test('an output stays on the GPU, is fed back, and outlives its session', async (t) => {
      const session = await open(t, swapModel(), { ...options, ...ON_GPU });
      const { y: first } = await session.run({ x: rows(1, 2, 3, 4) });
      assert.deepEqual([first.location, first.type, first.dims], ['gpu-buffer', 'float32', [2, 2]]);
      await fails(() => first.data, 'INVALID_INPUT', /on the GPU: await getData/);
      const { y: second } = await session.run({ x: first });
      await session.release();
      assert.deepEqual(await dataOf(first), [4, 2, 8, 6]);
      assert.deepEqual(Array.from<unknown>(await second.getData(true)), [4, 8, 12, 16]);
      assert.deepEqual([second.location, valuesOf(second)], ['cpu', [4, 8, 12, 16]]);
      first.dispose();
      await fails(() => first.getData(), 'RELEASED', /disposed/);
    });

    test('a feed may be disposed while its run is pending', async (t) => {
      const session = await open(t, swapModel(), { ...options, ...ON_GPU });
      const { y } = await session.run({ x: rows(1, 2) });
      const runs = [session.run({ x: rows(5, 6) }), session.run({ x: y })];
      y.dispose();
      const data = (await Promise.all(runs)).map((outputs) => outputs.y.getData(true));
      assert.deepEqual((await Promise.all(data)).map(String), ['12,10', '4,8']);
    });

    test('outputs are chosen by name, and an unknown name is passed over', async (t) => {
      const preferredOutputLocation = { y: 'gpu-buffer', shape: 'cpu', other: 'gpu-buffer' };
      const session = await open(t, mixedModel(), { ...options, preferredOutputLocation });
      const { y, determinant, shape } = await session.run(MIXED_FEEDS);
      assert.deepEqual([y.location, shape.location], ['gpu-buffer', 'cpu']);
      assert.deepEqual([await dataOf(y), valuesOf(determinant)], [[4, 2, 8, 6], [8]]);
    });

    test('what the CPU has made goes to the GPU too, unless it is text', async (t) => {
      const session = await open(t, mixedModel(), { ...options, ...ON_GPU });
      const { determinant, shape, echo } = await session.run(MIXED_FEEDS);
      assert.deepEqual([determinant.location, await dataOf(determinant)], ['gpu-buffer', [8]]);
      assert.deepEqual([shape.location, await dataOf(shape)], ['gpu-buffer', [2n, 2n]]);
      assert.deepEqual([echo.location, echo.data], ['cpu', ['hello']]);
    });

    test('tensors of any width and size make the round trip', async (t) => {
      const tensors = [
        new Tensor('uint8', [1, 2, 3]),
        new Tensor('bool', [true, false, true, true, false]),
        new Tensor('int64', [-(2n ** 40n), 5n]),
        new Tensor('float16', Uint16Array.of(0x3c00, 0xc000, 0x3800)),
        new Tensor('uint4', Uint8Array.of(0x21, 0x03), [3]),
        new Tensor('float32', [], [0]),
      ];
      for (const x of tensors) {
        const session = await open(t, identityModel(`${x.type}[n]`), { ...options, ...ON_GPU });
        const { y } = await session.run({ x: (await session.run({ x })).y });
        assert.deepEqual([y.location, await y.getData(true)], ['gpu-buffer', x.data]);
      }
    });

    test('any other session takes such an output, in a sequence too', async (t) => {
      const session = await open(t, swapModel(), { ...options, ...ON_GPU });
      const { y } = await session.run({ x: rows(1, 2) });
      for (const other of [IN_PLACE, IN_WORKER, { worker: false }, { worker: true }]) {
        const outputs = await (await open(t, swapModel(), other)).run({ x: y });
        assert.deepEqual(valuesOf(outputs.y), [4, 8]);
      }
      const joining = writeModel({
        inputs: { xs: 'sequence<float32>' },
        nodes: [node('ConcatFromSequence', ['xs'], 'y', { axis: 0 })],
        outputs: { y: 'float32' },
      });
      const joined = await (await open(t, joining, options)).run({ xs: [y, rows(7, 9)] });
      assert.deepEqual(valuesOf(joined.y), [4, 2, 7, 9]);
    });

    test('keep leaves an output in the engine', async (t) => {
      const session = await open(t, swapModel(), options);
      const { y } = await session.run({ x: rows(1, 2) }, { keep: ['y'] });
      assert.equal(y.location, 'engine');
      assert.deepEqual(valuesOf((await session.run({ x: y })).y), [4, 8]);
      assert.deepEqual(await dataOf(y), [4, 2]);
    });

    test('a tensor on the CPU receives its output, wherever that is preferred', async (t) => {
      const session = await open(t, swapModel(), { ...options, ...ON_GPU });
      const y = rows(0, 0);
      assert.equal((await session.run({ x: rows(1, 2) }, { y })).y, y);
      assert.deepEqual(valuesOf(y), [4, 2]);
    });
  });
}

test('a loop that disposes its outputs reads nothing back and makes no buffer', async (t) => {
  await useDevice(t);
  const counter = new GpuCounter();
  t.after(() => counter.stop());
  const session = await open(t, swapModel(), { ...IN_PLACE, ...ON_GPU });
  let x = rows(1, 2);
  const step = async () => {
    const { y } = await session.run({ x });
    x.dispose();
    x = y;
  };
  for (let warming = 0; warming < 3; warming++) await step();
  const { readBacks, buffers, bindGroups, pipelines } = await counter.during(step);
  assert.deepEqual([readBacks, buffers, bindGroups, pipelines], [0, 0, 0, 0]);
  assert.deepEqual(await dataOf(x), [16, 32]);
  await session.release();
  x.dispose();
  assert.equal(counter.liveBytes, 0);
});

test("the app's buffers are fed and filled, and it reads an output's", async (t) => {
  const device = await useDevice(t);
  const dims = [2, 2];
  const x = Tensor.fromGpuBuffer(upload(device, [1, 2, 3, 4]), { dataType: 'float32', dims });
  for (const location of ['gpu-buffer', 'cpu']) {
    const session = await open(t, swapModel(), { ...IN_PLACE, preferredOutputLocation: location });
    const y = Tensor.fromGpuBuffer(upload(device, [0, 0, 0, 0]), { dims });
    assert.equal((await session.run({ x }, { y })).y, y);
    assert.deepEqual([...(await download(device, y.gpuBuffer, 4))], [4, 2, 8, 6]);
  }
  const { y } = await (await open(t, swapModel(), { ...IN_PLACE, ...ON_GPU })).run({ x });
  assert.deepEqual([...(await download(device, y.gpuBuffer, 4))], [4, 2, 8, 6]);
});

test('fromGpuBuffer calls back to download and to dispose', async (t) => {
  const device = await useDevice(t);
  const buffer = upload(device, [1, 2]);
  const dispose = t.mock.fn();
  const options = { dims: [2], download: () => download(device, buffer, 2), dispose };
  const tensor = Tensor.fromGpuBuffer(buffer, options);
  assert.deepEqual([tensor.location, tensor.gpuBuffer, tensor.size], ['gpu-buffer', buffer, 2]);
  assert.deepEqual(await dataOf(tensor), [1, 2]);
  tensor.dispose();
  assert.deepEqual([tensor.location, dispose.mock.callCount()], ['none', 1]);
  const bare = Tensor.fromGpuBuffer(buffer, { dims: [2] });
  await fails(() => bare.getData(), 'INVALID_INPUT', /download/);
});

test('a wrong buffer gets a clear error, and the session goes on', async (t) => {
  const inWorker = await open(t, swapModel(), { ...IN_WORKER, ...ON_GPU });
  const device = await useDevice(t);
  const session = await open(t, swapModel(), { ...IN_PLACE, ...ON_GPU });
  const onCpu = await open(t, swapModel(), { worker: false });
  const wrap = (buffer: GPUBuffer, dims = [1, 2]) => Tensor.fromGpuBuffer(buffer, { dims });
  const good = upload(device, [1, 2]);
  const destroyed = upload(device, [1, 2]);
  destroyed.destroy();
  const mistakes: [() => unknown, RegExp][] = [
    [() => wrap({} as never), /needs a GPUBuffer, not an Object/],
    [() => wrap(good, [2, 2]), /needs 16 bytes, but its GPUBuffer has 8/],
    [() => Tensor.fromGpuBuffer(good, { dataType: 'string', dims: [1] }), /no GPUBuffer holds/],
    [() => rows(1, 2).gpuBuffer, /location is "cpu"/],
    [() => session.run({ x: wrap(good, [2, 1]) }), /"x"/],
    [() => session.run({ x: wrap(upload(device, [1, 2], STORAGE)) }), /needs COPY_SRC/],
    [() => session.run({ x: wrap(destroyed) }), /not destroyed/],
    [() => session.run({ x: rows(1, 2) }, { y: wrap(destroyed) }), /not destroyed/],
    [() => session.run({ x: rows(1, 2) }, { y: wrap(good, [2]) }), /"y" is float32\[1,2\]/],
    [() => onCpu.run({ x: wrap(good) }), /on the CPU/],
    [() => inWorker.run({ x: wrap(good) }), /pass worker: false/],
    [() => inWorker.run({ x: rows(1, 2) }, { y: wrap(good) }), /pass worker: false/],
    [async () => (await inWorker.run({ x: rows(1, 2) })).y.gpuBuffer, /pass worker: false/],
  ];
  for (const [mistake, message] of mistakes) {
    await fails(mistake, 'INVALID_INPUT', message);
    assert.deepEqual(await dataOf((await session.run({ x: wrap(good) })).y), [4, 2]);
  }
});
