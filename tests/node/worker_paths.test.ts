// How feeds reach a worker: in memory that is reused, and for short runs through a mailbox.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { setImmediate } from 'node:timers/promises';
import { Worker } from 'node:worker_threads';

import { env, Tensor } from 'sanderling';
import { fails, open, valuesOf } from './support/checks.js';
import { count, ENDLESS, floats, identityModel, loopModel, scaleModel } from './support/models.js';

const LARGE = 10_000;
const filled = (value: number, length = LARGE) => new Tensor(new Float32Array(length).fill(value));

for (const threads of [1, 2]) {
  describe(`large feeds on ${threads} thread(s)`, () => {
    test.beforeEach(() => void (env.wasm.numThreads = threads));

    test('come in memory that has been used before', async (t) => {
      const session = await open(t, scaleModel());
      for (let run = 0; run < 4; run++) await session.run({ x: filled(run, 10 * LARGE) });
      const x = filled(7, 10 * LARGE);
      const posts = t.mock.method(Worker.prototype, 'postMessage');
      const buffers = t.mock.method(globalThis, 'ArrayBuffer');
      const running = session.run({ x });
      const made = buffers.mock.callCount();
      buffers.mock.restore();
      assert.deepEqual((await running).y.data, filled(14, 10 * LARGE).data);
      // Where the engine's memory is shared, nothing is handed over.
      const handed = posts.mock.calls[0].arguments[1] as unknown[];
      assert.deepEqual([made, handed.length], [0, session.engine.threads > 1 ? 0 : 1]);
    });

    test('are read at once, whatever their sizes and however runs overlap', async (t) => {
      const session = await open(t, scaleModel());
      for (const length of [LARGE, LARGE, LARGE, 3 * LARGE, LARGE, LARGE, LARGE, 5]) {
        const x = filled(0, length);
        const runs = [1, 2, 3].map((value) => (x.data.fill(value), session.run({ x })));
        x.data.fill(NaN);
        for (const [index, { y }] of (await Promise.all(runs)).entries()) {
          assert.deepEqual(y.data, filled(2 * index + 2, length).data);
        }
      }
    });

    test('leave a kept output as it was', async (t) => {
      const session = await open(t, identityModel('float32[n]'));
      const x = (value: number) => ({ x: filled(value, 10 * LARGE) });
      for (let run = 0; run < 4; run++) await session.run(x(run));
      const { y } = await session.run(x(5), { keep: ['y'] });
      for (let run = 0; run < 4; run++) await session.run(x(run));
      assert.deepEqual(await y.getData(true), x(5).x.data);
    });
  });
}

describe('a tight loop of short runs', () => {
  const RUNS = 3000;

  test('gives every run its own result or error', async (t) => {
    const session = await open(t, scaleModel());
    for (let run = 0; run < RUNS; run++) {
      const { y } = await session.run({ x: filled(run, 1 + (run % 7)) });
      assert.deepEqual(y.data, filled(2 * run, 1 + (run % 7)).data);
      if (run % 100 === 99)
        await fails(() => session.run({ x: count(1) }), 'INVALID_INPUT', /int64/);
    }
  });

  test('lets the event loop turn', async (t) => {
    const session = await open(t, scaleModel());
    for (let turn = 0; turn < 20; turn++) {
      let hasTurned = false;
      void setImmediate().then(() => (hasTurned = true));
      while (!hasTurned) assert.deepEqual(valuesOf((await session.run({ x: floats(1) })).y), [2]);
    }
  });

  test('may meet a long run, and abort it', async (t) => {
    const session = await open(t, loopModel());
    const run = (trips = count(1), signal?: AbortSignal) =>
      session.run({ trips, x: floats(0) }, { signal });
    for (let round = 0; round < 5; round++) {
      for (let short = 0; short < RUNS / 10; short++) await run();
      assert.deepEqual(valuesOf((await run(count(20_000))).y), [20_000]);
      for (let short = 0; short < RUNS / 10; short++) await run();
      await assert.rejects(run(ENDLESS, AbortSignal.timeout(5)), { name: 'TimeoutError' });
    }
  });
});
