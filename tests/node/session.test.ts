import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { setTimeout } from 'node:timers/promises';

import sanderling, { env, InferenceSession, Tensor } from 'sanderling';
import { fails, MODES, open, valuesOf } from './support/checks.js';
import { node, writeModel } from './support/model_writer.js';
import * as models from './support/models.js';

const { count, ENDLESS, floats, loopModel, scaleModel } = models;

const twoOutputs = writeModel({
  inputs: { x: 'float32[batch,2]', w: 'float32[2]' },
  initializers: { w: floats(10, 20) },
  nodes: [node('Add', ['x', 'w'], 'sum'), node('Neg', ['x'], 'signal')],
  outputs: { sum: 'float32[batch,2]', signal: 'float32[batch,2]' },
  properties: { author: 'Ünal' },
});
const row = new Tensor('float32', [1, 2], [1, 2]);

test('the default export and the subpaths lead to the same classes', async () => {
  assert.equal(sanderling.InferenceSession, InferenceSession);
  for (const path of ['wasm', 'webgl', 'webgpu', 'jspi', 'all']) {
    assert.equal((await import(`sanderling/${path}`)).Tensor, Tensor);
  }
});

for (const [mode, options] of MODES) {
  describe(mode, () => {
    test('a session describes its model', async (t) => {
      const session = await open(t, twoOutputs, options);
      const x = { name: 'x', isTensor: true, kind: 'tensor', type: 'float32', optional: false };
      assert.deepEqual(session.inputMetadata, [{ ...x, shape: ['batch', 2] }]);
      assert.deepEqual([session.inputNames, session.outputNames], [['x'], ['sum', 'signal']]);
      const { producerName, opsets, properties, overridableInputs } = session.metadata;
      assert.equal(producerName, 'sanderling tests');
      assert.deepEqual([opsets, properties], [{ 'ai.onnx': 21 }, { author: 'Ünal' }]);
      assert.deepEqual(overridableInputs, [{ ...x, name: 'w', shape: [2] }]);
      assert.equal(session.engine.worker, options.worker);
    });

    test('a feed overrides an initializer for one run', async (t) => {
      const session = await open(t, twoOutputs, options);
      assert.deepEqual(valuesOf((await session.run({ x: row, w: floats(1, 1) })).sum), [2, 3]);
      assert.deepEqual(valuesOf((await session.run({ x: row })).sum), [11, 22]);
    });

    test('fetches choose outputs, and may receive them', async (t) => {
      const session = await open(t, twoOutputs, options);
      const names = async (second: object) =>
        Object.keys(await session.run({ x: row }, { ...second }));
      assert.deepEqual(Object.keys(await session.run({ x: row }, ['signal'])), ['signal']);
      assert.deepEqual(await names({ signal: null }), ['signal']);
      assert.deepEqual(await names({ signal: new AbortController().signal }), ['sum', 'signal']);
      const sum = new Tensor('float32', [0, 0], [1, 2]);
      assert.equal((await session.run({ x: row }, { sum }, {})).sum, sum);
      assert.deepEqual(valuesOf(sum), [11, 22]);
    });

    test('explain and profile list the nodes', async (t) => {
      const fixed = { ...options, freeDimensionOverrides: { n: 3 } };
      const session = await open(t, scaleModel(), fixed);
      const { nodes, values } = await session.explain();
      assert.deepEqual([nodes.length, nodes[0].outputs], [1, ['y']]);
      assert.deepEqual(values.y, { type: 'float32', shape: [3] });
      const profile = await session.profile({ x: floats(1, 2, 3) });
      assert.deepEqual(
        profile.nodes.map(({ calls }) => calls),
        [1],
      );
      assert.ok(profile.peakBytes >= 12);
    });

    test('fifty concurrent runs each get their own answer', async (t) => {
      const session = await open(t, loopModel(), options);
      const x = new Tensor('float32', [0]);
      const trips = (index: number) => (index % 25 === 0 ? 300_000 : index);
      const runs = Array.from({ length: 50 }, (_, index) => {
        x.data[0] = 1000 * index;
        return session.run({ x, trips: count(trips(index)) });
      });
      (await Promise.all(runs)).forEach(({ y }, index) => {
        assert.deepEqual(valuesOf(y), [1000 * index + trips(index)]);
      });
    });

    test('outputs outlive later runs, the growth of memory and the session', async () => {
      const session = await InferenceSession.create(scaleModel(), options);
      const { y } = await session.run({ x: floats(1, 2) });
      const large = await session.run({ x: new Tensor(new Float32Array(8e6).fill(3)) });
      await session.release();
      assert.deepEqual(valuesOf(y), [2, 4]);
      assert.deepEqual([large.y.size, large.y.data[8e6 - 1]], [8e6, 6]);
    });

    test("the model's bytes and the inputs are left alone", async (t) => {
      const model = scaleModel();
      const session = await open(t, model.buffer, options);
      assert.deepEqual(model, scaleModel());
      for (const buffer of [new ArrayBuffer(16), new SharedArrayBuffer(16)]) {
        const whole = new Float32Array(buffer).fill(5);
        const { y } = await session.run({ x: new Tensor(whole.subarray(1, 3)) });
        assert.deepEqual(
          [valuesOf(y), [...whole]],
          [
            [10, 10],
            [5, 5, 5, 5],
          ],
        );
      }
    });

    test('transfer hands the inputs over to a worker', async (t) => {
      const session = await open(t, twoOutputs, options);
      const data = Float32Array.of(1, 2);
      const feeds = { x: new Tensor(data, [1, 2]), w: new Tensor(data) };
      assert.deepEqual(valuesOf((await session.run(feeds, { transfer: true })).sum), [2, 4]);
      assert.equal(data.length, options.worker ? 0 : 2);
    });

    test('an endless run and one that waits behind it can be aborted', async (t) => {
      const session = await open(t, loopModel(), options);
      const [first, second] = [new AbortController(), new AbortController()];
      const endless = { x: floats(0), trips: ENDLESS };
      const running = session.run(endless, { signal: first.signal });
      const waiting = session.run(endless, { signal: second.signal });
      const last = session.run({ x: floats(1), trips: count(2) });
      await setTimeout(50);
      second.abort('second');
      await assert.rejects(waiting, (reason) => reason === 'second');
      first.abort();
      await assert.rejects(running, { name: 'AbortError' });
      assert.deepEqual(valuesOf((await last).y), [3]);
      await assert.rejects(session.run(endless, { signal: first.signal }), { name: 'AbortError' });
    });

    test('other sessions run beside a long run', async (t) => {
      const [slow, quick] = [
        await open(t, loopModel(), options),
        await open(t, scaleModel(), options),
      ];
      const controller = new AbortController();
      const endless = slow.run({ x: floats(0), trips: ENDLESS }, { signal: controller.signal });
      assert.deepEqual(valuesOf((await quick.run({ x: floats(4) })).y), [8]);
      controller.abort();
      await assert.rejects(endless);
    });

    test('release lets the pending runs finish', async () => {
      const session = await InferenceSession.create(loopModel(), options);
      const runs = [300_000, 1].map((trips) => session.run({ x: floats(0), trips: count(trips) }));
      await Promise.all([session.release(), session.release()]);
      assert.deepEqual(
        (await Promise.all(runs)).map(({ y }) => y.data[0]),
        [300_000, 1],
      );
    });

    test('a kept output is fed back, read and disposed', async (t) => {
      const session = await open(t, scaleModel(), options);
      const { y: first } = await session.run({ x: floats(1, 2) }, { keep: ['y'] });
      assert.deepEqual([first.location, first.type, first.dims], ['engine', 'float32', [2]]);
      await fails(() => first.data, 'INVALID_INPUT', /getData/);
      const { y: second } = await session.run({ x: first }, { keep: ['y'] });
      assert.deepEqual([...(await first.getData())], [2, 4]);
      first.dispose();
      await fails(() => session.run({ x: first }), 'RELEASED', /input "x" has been disposed/);
      await session.release();
      assert.deepEqual([...(await second.getData(true))], [4, 8]);
      assert.deepEqual([second.location, valuesOf(second)], ['cpu', [4, 8]]);
    });

    test('a kept output may be disposed while a run that it feeds still waits', async (t) => {
      const session = await open(t, loopModel(), options);
      const { y } = await session.run({ x: floats(0), trips: count(1) }, { keep: ['y'] });
      const runs = [300_000, 1].map((trips) => session.run({ x: y, trips: count(trips) }));
      y.dispose();
      assert.deepEqual(
        (await Promise.all(runs)).map(({ y }) => y.data[0]),
        [300_001, 2],
      );
    });

    test('a kept output may be fed to a session of another engine', async (t) => {
      const keeper = await open(t, scaleModel(), options);
      const other = await open(t, scaleModel(), { worker: !options.worker });
      const { y } = await keeper.run({ x: floats(1) }, { keep: ['y'] });
      const run = other.run({ x: y });
      y.dispose();
      await other.release();
      assert.deepEqual(valuesOf((await run).y), [4]);
    });

    test('any number of threads gives the same bits', async (t) => {
      t.after(() => (env.wasm.numThreads = undefined));
      const size = models.SQUARE_SIZE;
      const x = new Tensor(
        Float32Array.from({ length: size ** 2 }, (_, i) => Math.sin(i)),
        [size, size],
      );
      const results = [];
      for (const threads of [1, 3]) {
        env.wasm.numThreads = threads;
        const session = await open(t, models.squareModel(), options);
        assert.equal(session.engine.threads, threads);
        // Threads join in once their workers have started.
        for (let run = 0; run < 20; run++) results.push(await setTimeout(10, session.run({ x })));
      }
      for (const { y } of results) assert.deepEqual(y.data, results[0].y.data);
    });
  });
}

test('env.wasm.simd can force the plain binary', async (t) => {
  t.after(() => (env.wasm.simd = undefined));
  const hasRelaxedSimd = parseInt(process.versions.node) >= 22;
  assert.equal((await open(t, scaleModel())).engine.simd, hasRelaxedSimd ? 'relaxed' : 'plain');
  env.wasm.simd = 'fixed';
  assert.equal((await open(t, scaleModel())).engine.simd, 'plain');
});

test("onnxruntime-web's other settings are accepted", async (t) => {
  Object.assign(env.wasm, { wasmPaths: '/elsewhere/', proxy: true });
  const options = { executionProviders: ['webgpu', { name: 'wasm' }], enableMemPattern: false };
  const session = await open(t, scaleModel(), options);
  const x = { type: 'float32', data: [3], dims: [1] };
  assert.deepEqual(valuesOf((await session.run({ x }, { tag: 'run' })).y), [6]);
});

test("a profile's peak is that of its own run", async (t) => {
  const session = await open(t, models.hungryModel());
  const peaks = [];
  for (const size of [1000, 4_000_000, 1000]) {
    peaks.push((await session.profile(models.hungryFeeds(size))).peakBytes);
  }
  assert.ok(peaks[1] > 16e6);
  // The plan for the other size is still held, with the eight bytes that it was made for.
  assert.equal(peaks[2], peaks[0] + 8);
});
