// Runs that end early, and a GPU that lets the engine down. Faults are put into a real device.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { describe, test } from 'node:test';

import { env, Tensor, type InferenceSession } from 'sanderling';
import { GpuCounter } from '../../tools/gpu/counter.js';
import { ROOT } from '../../tools/locate.js';
import { fails, open, valuesOf } from '../node/support/checks.js';
import { node, writeModel } from '../node/support/model_writer.js';
import { count, ENDLESS, floats, loopModel, scaleModel } from '../node/support/models.js';
import {
  GPU_MODES,
  IN_PLACE,
  refuseBuffers,
  rows,
  swapModel,
  useDevice,
  vector,
} from './support/devices.js';

const MANY_ROWS = new Tensor('float32', new Float32Array(1 << 18).fill(1), [1 << 17, 2]);
const FEWER_ROWS = new Tensor('float32', new Float32Array(1 << 16).fill(1), [1 << 15, 2]);

/** The weights of `heavyModel`, which no narrower type holds. */
const HEAVY_BYTES = 1 << 18;

function heavyModel(): Uint8Array {
  const data = Float32Array.from({ length: HEAVY_BYTES / 4 }, (_, index) => Math.sqrt(index));
  return scaleModel({ type: 'float32', dims: [data.length], data });
}

async function expectWorking(session: InferenceSession): Promise<void> {
  assert.deepEqual(valuesOf((await session.run({ x: rows(1, 2) })).y), [4, 2]);
}

for (const [mode, options] of GPU_MODES) {
  describe(mode, () => {
    test('concurrent runs take turns, and read their feeds at once', async (t) => {
      const session = await open(t, swapModel(), options);
      const x = rows(0, 0);
      const runs = [1, 2, 3].map((value) => ((x.data[0] = value), session.run({ x })));
      const released = session.release();
      assert.deepEqual(
        (await Promise.all(runs)).map(({ y }) => y.data[1]),
        [2, 4, 6],
      );
      await released;
    });

    test('a run is aborted before its shaders are ready, and the next one works', async (t) => {
      const session = await open(t, swapModel(), options);
      const controller = new AbortController();
      const run = session.run({ x: rows(5, 6) }, { signal: controller.signal });
      controller.abort();
      await assert.rejects(run, { name: 'AbortError' });
      await expectWorking(session);
    });

    test('an endless run is aborted, and the next one works', async (t) => {
      const session = await open(t, loopModel(), options);
      const run = session.run(
        { trips: ENDLESS, x: floats(0) },
        { signal: AbortSignal.timeout(100) },
      );
      await assert.rejects(run, { name: 'TimeoutError' });
      assert.deepEqual(valuesOf((await session.run({ trips: count(3), x: floats(1) })).y), [4]);
    });

    test('memoryLimit counts what is on the GPU', async (t) => {
      const memoryLimit = HEAVY_BYTES - 1;
      await fails(
        () => open(t, heavyModel(), { ...options, memoryLimit }),
        'OUT_OF_MEMORY',
        /memoryLimit/,
      );
      // The feeds and the output are small, and only the outer product is not.
      const outer = writeModel({
        inputs: { column: 'float32[n,1]', row: 'float32[1,n]' },
        nodes: [
          node('MatMul', ['column', 'row'], 'square'),
          node('MatMul', ['row', 'square'], 'y'),
        ],
        outputs: { y: 'float32[1,n]' },
      });
      const session = await open(t, outer, { ...options, memoryLimit: 1e6 });
      const run = (size: number) => {
        const ones = new Float32Array(size).fill(1);
        return session.run({
          column: new Tensor(ones, [size, 1]),
          row: new Tensor(ones, [1, size]),
        });
      };
      await fails(() => run(1024), 'OUT_OF_MEMORY', /memoryLimit/);
      assert.deepEqual(valuesOf((await run(2)).y), [2, 2]);
    });
  });
}

test('a lost device ends its runs, spares the CPU, and is replaced', async (t) => {
  const session = await open(t, swapModel(), {
    ...IN_PLACE,
    preferredOutputLocation: 'gpu-buffer',
  });
  const other = await open(t, swapModel(), IN_PLACE);
  const onCpu = await open(t, swapModel(), { worker: false });
  const { y } = await session.run({ x: rows(1, 2) });
  const device = env.webgpu.device as GPUDevice;
  const lost = (action: () => unknown) => fails(action, 'ENGINE_STOPPED', /GPU device was lost/);
  const pending = [other.run({ x: rows(1, 2) }), other.run({ x: rows(3, 4) })];
  device.destroy();
  await Promise.all(pending.map((run) => lost(() => run)));
  await lost(() => session.run({ x: rows(1, 2) }));
  await lost(() => y.getData());
  await lost(() => onCpu.run({ x: y }));
  await expectWorking(onCpu);
  await expectWorking(await open(t, swapModel(), IN_PLACE));
  assert.notEqual(env.webgpu.device, device);
});

test('weights that the GPU refuses fail the load, and leave nothing behind', async (t) => {
  const device = await useDevice(t);
  const other = await open(t, swapModel(), IN_PLACE);
  const counter = new GpuCounter();
  t.after(() => counter.stop());
  const refusals = refuseBuffers(t, device, ({ size }) => size >= HEAVY_BYTES);
  await fails(
    () => open(t, heavyModel(), IN_PLACE),
    'OUT_OF_MEMORY',
    /refused a buffer of \d+ bytes/,
  );
  assert.equal(counter.liveBytes, 0);
  refusals.restore();
  await expectWorking(other);
});

const PURPOSES = {
  'working memory': ['cpu', GPUBufferUsage.STORAGE],
  'the read-back': ['cpu', GPUBufferUsage.MAP_READ],
  'an output': ['gpu-buffer', GPUBufferUsage.STORAGE],
} as const;

for (const [purpose, [preferredOutputLocation, flag]] of Object.entries(PURPOSES)) {
  test(`a refused buffer for ${purpose} fails only the run that needs it`, async (t) => {
    const device = await useDevice(t);
    const session = await open(t, swapModel(), { ...IN_PLACE, preferredOutputLocation });
    const last = async (x: Tensor) => (await (await session.run({ x })).y.getData()).at(-1);
    // With its working memory made, the next run needs a buffer only for its output.
    if (purpose === 'an output') await last(MANY_ROWS);
    const refusals = refuseBuffers(
      t,
      device,
      ({ size, usage }) => size > 5e5 && (usage & flag) > 0,
    );
    await fails(() => last(MANY_ROWS), 'OUT_OF_MEMORY', /refused a buffer/);
    assert.equal(await last(FEWER_ROWS), 2);
    refusals.restore();
    assert.equal(await last(MANY_ROWS), 2);
  });
}

test('a shader that does not compile names its operator, and harms no other session', async (t) => {
  const device = await useDevice(t);
  const other = await open(t, scaleModel(), IN_PLACE);
  await other.run({ x: vector(1) });
  const create = device.createShaderModule.bind(device);
  const spoil = ({ code }: GPUShaderModuleDescriptor) => create({ code: `${code} nonsense` });
  const spoiling = t.mock.method(device, 'createShaderModule', spoil).mock;
  const session = await open(t, swapModel(), IN_PLACE);
  await fails(() => expectWorking(session), 'INTERNAL', /MatMul.* did not compile.*nonsense/s);
  spoiling.restore();
  assert.deepEqual(valuesOf((await other.run({ x: vector(3) })).y), [6]);
  await expectWorking(await open(t, swapModel(), IN_PLACE));
});

test('a load does not wait for shaders, and sessions share them', async (t) => {
  const device = await useDevice(t);
  const compile = device.createComputePipelineAsync.bind(device);
  let allow = () => {};
  const allowed = new Promise<void>((resolve) => (allow = resolve));
  const late = (it: GPUComputePipelineDescriptor) => allowed.then(() => compile(it));
  const { mock } = t.mock.method(device, 'createComputePipelineAsync', late);
  const sessions = [await open(t, swapModel(), IN_PLACE), await open(t, swapModel(), IN_PLACE)];
  allow();
  await expectWorking(sessions[0]);
  const compiled = mock.callCount();
  await expectWorking(sessions[1]);
  assert.ok(compiled > 0 && mock.callCount() === compiled);
});

test('release destroys every buffer', async (t) => {
  await useDevice(t);
  const counter = new GpuCounter();
  t.after(() => counter.stop());
  const session = await open(t, swapModel(), IN_PLACE);
  await session.run({ x: MANY_ROWS });
  await session.profile({ x: rows(1, 2) });
  assert.ok(counter.liveBytes >= MANY_ROWS.size * 4);
  await session.release();
  assert.equal(counter.liveBytes, 0);
});

for (const worker of [false, true]) {
  test(`Node finds the package webgpu and then exits, with worker: ${worker}`, () => {
    const script = `import { InferenceSession } from 'sanderling';
      const options = { executionProviders: ['webgpu'], worker: ${worker} };
      const session = await InferenceSession.create('web_demo/public/digits.onnx', options);
      console.log(session.engine.provider);`;
    const options = { cwd: ROOT, encoding: 'utf8', timeout: 120_000 } as const;
    const { status, stdout } = spawnSync(
      process.execPath,
      ['--input-type=module', '-e', script],
      options,
    );
    assert.deepEqual([status, stdout], [0, 'webgpu\n']);
  });
}
