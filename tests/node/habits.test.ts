// What apps and libraries do with onnxruntime-web's objects, beyond what its manual shows.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';

import * as peer from 'onnxruntime-web';
import { env, InferenceSession, Tensor } from 'sanderling';
import { fails, MODES, open, valuesOf } from './support/checks.js';
import { floats, identityModel, scaleModel } from './support/models.js';

/** As a reactive store wraps its state: deeply, but for typed arrays. */
function observed<T>(value: T): T {
  if (typeof value !== 'object' || !value || ArrayBuffer.isView(value)) return value;
  return new Proxy(value, { get: (...access) => observed(Reflect.get(...access)) });
}

for (const [mode, options] of MODES) {
  describe(mode, () => {
    test('a session and its tensors work behind a Proxy', async (t) => {
      const session = observed(await open(t, scaleModel(), observed(options)));
      const x = new Tensor('float32', [1, 2]);
      const run = observed({ keep: ['y'], transfer: true });
      const { y } = observed(await session.run(observed({ x }), run));
      assert.deepEqual([y.location, [...(await y.getData())]], ['engine', [2, 4]]);
      assert.deepEqual(valuesOf((await session.run({ x: y })).y), [4, 8]);
      assert.equal((await session.profile({ x: y })).nodes.length, 1);
      assert.equal((await session.explain()).nodes.length, 1);
      await y.getData(true);
      assert.deepEqual([y.location, valuesOf(y)], ['cpu', [2, 4]]);
      y.dispose();
      await fails(() => y.data, 'RELEASED', /disposed/);
      await session.release();
      await fails(() => session.run({ x }), 'RELEASED', /released/);
    });

    test('strings are fed from behind a Proxy', async (t) => {
      const session = await open(t, identityModel('string[n]'), options);
      const { y } = await session.run(observed({ x: new Tensor(['a']) }), { transfer: true });
      assert.deepEqual(y.data, ['a']);
    });

    test('a copy of a tensor has its data', async (t) => {
      const session = await open(t, scaleModel(), options);
      const { y } = await session.run({ x: { ...new Tensor('float32', [1]) } });
      assert.equal(Object.assign({}, y).data, y.data);
      assert.deepEqual(valuesOf((await session.run({ x: structuredClone(y) })).y), [4]);
      y.dispose();
      assert.equal({ ...y }.data, undefined);
    });
  });
}

test('null stands for options that are left out', async (t) => {
  const names = `executionProviders externalData freeDimensionOverrides graphOptimizationLevel cache
    logSeverityLevel preferredOutputLocation worker memoryLimit onProgress signal keep transfer
    activeLoraAdapters`;
  const nulls = Object.fromEntries(names.split(/\s+/).map((name) => [name, null]));
  for (const options of [null, nulls] as never[]) {
    const session = await open(t, scaleModel(), options);
    const feeds = { x: floats(3) };
    for (const run of [session.run(feeds, options), session.run(feeds, null as never, options)]) {
      assert.deepEqual(valuesOf((await run).y), [6]);
    }
    assert.equal((await session.profile(feeds, options)).nodes.length, 1);
  }
});

test('numThreads may be any result of arithmetic on the number of cores', async (t) => {
  t.after(() => (env.wasm.numThreads = undefined));
  async function threadsFor(numThreads?: number) {
    env.wasm.numThreads = numThreads;
    const session = await InferenceSession.create(scaleModel());
    await session.release();
    return session.engine.threads;
  }
  const usual = await threadsFor();
  const cases = [
    [0.5, 1],
    [1.5, 1],
    [3.5, 3],
    [-1, usual],
    [NaN, usual],
  ];
  for (const [wish, threads] of cases) assert.equal(await threadsFor(wish), threads);
});

test('fromPinnedBuffer shares its data', () => {
  const data = Int32Array.of(1, 2);
  const tensor = Tensor.fromPinnedBuffer('int32', data, [2, 1]);
  assert.deepEqual([tensor.data === data, tensor.dims], [true, [2, 1]]);
});

test('an option that norm does not know gets one warning', async (t) => {
  const warn = t.mock.method(console, 'warn', () => undefined);
  const image = {
    data: new Uint8ClampedArray(4),
    width: 1,
    height: 1,
    colorSpace: 'srgb',
  } as const;
  const norm = { mean: 0.5, std: 0.2 };
  await Promise.all([Tensor.fromImage(image, { norm }), Tensor.fromImage(image, { norm })]);
  assert.equal(warn.mock.callCount(), 1);
  assert.match(warn.mock.calls[0].arguments[0], /"std".*\(byte \+ bias\) \/ mean/);
});

test('env tells which version of the API it follows', () => {
  assert.equal(env.versions.common, peer.env.versions.common);
});
