// Pictures as feeds, from raw pixels, and the option `latest`.
import assert from 'node:assert/strict';
import { describe, test, type TestContext } from 'node:test';

import { Picture, Tensor, type PictureOptions } from 'sanderling';
import { fails, MODES, open, valuesOf } from './support/checks.js';
import { node, writeModel } from './support/model_writer.js';
import { echoModel, largestDifference, noise, resized, type Pixels } from './support/pictures.js';

const TWO_PIXELS = { data: Uint8Array.of(10, 20, 30, 255, 40, 50, 60, 0), width: 2, height: 1 };

async function convert(t: TestContext, port: string, pixels: Pixels, options?: PictureOptions) {
  const session = await open(t, echoModel(port), { worker: false });
  return (await session.run({ x: new Picture(pixels, options) })).y;
}

function assertClose(found: Tensor, expected: number[], tolerance: number): void {
  const difference = largestDifference(found.data, expected);
  assert.ok(difference <= tolerance, `they differ by ${difference}`);
}

test('each fit resizes as a plain loop does, up and down, from gray, RGB and RGBA', async (t) => {
  const session = await open(t, echoModel('float32[1,3,h,w]'));
  const sizes = [
    [37, 23],
    [5, 41],
    [1, 1],
    [16, 16],
  ];
  for (const [index, from] of sizes.entries()) {
    for (const [width, height] of [...sizes, [9, 6]]) {
      for (const fit of ['fill', 'cover', 'contain'] as const) {
        const pixels = noise(from[0], from[1], [4, 3, 4, 1][index]);
        const x = new Picture(pixels, { width, height, fit, scale: 1, padding: 114 });
        const expected = resized(pixels, width, height, fit).map((it) => (isNaN(it) ? 114 : it));
        assertClose((await session.run({ x })).y, expected, 0.05);
      }
    }
  }
});

test('fine stripes shrink to an even gray', async (t) => {
  const data = Uint8Array.from({ length: 1280 * 720 }, (_, index) => 255 * (index % 2));
  const y = await convert(t, 'float32[1,1,27,27]', { data, width: 1280, height: 720 });
  assertClose(y, new Array(27 * 27).fill(0.5), 1 / 255);
});

test('the model settles size, layout and channels, and the options what it leaves open', async (t) => {
  const cases: [string, PictureOptions, number[]][] = [
    ['[1,3,4,5]', { width: 9, layout: 'NHWC' }, [1, 3, 4, 5]],
    ['[n,4,5,3]', {}, [1, 4, 5, 3]],
    ['[n,h,w,3]', { height: 3 }, [1, 3, 6, 3]],
    ['[n,1,h,w]', { channels: 'RGB' }, [1, 1, 4, 8]],
    ['[n,c,h,w]', { width: 2, height: 7, layout: 'NHWC', channels: 'gray' }, [1, 7, 2, 1]],
    ['[n,6,6,c]', {}, [1, 6, 6, 3]],
    ['[3,h,w]', {}, [3, 4, 8]],
    ['[5,6]', {}, [5, 6]],
    ['', { width: 4 }, [1, 3, 2, 4]],
  ];
  for (const [shape, options, dims] of cases) {
    assert.deepEqual((await convert(t, `float32${shape}`, noise(8, 4), options)).dims, dims, shape);
  }
});

test('mean, std and padding follow the order of the channels', async (t) => {
  const options = { channels: 'BGR', scale: 0.5, mean: [1, 2, 3], std: [1, 2, 4] } as const;
  const bars = { fit: 'contain', padding: [2, 8, 22] } as const;
  const y = await convert(t, 'float32[1,2,2,3]', TWO_PIXELS, { ...options, ...bars });
  assert.deepEqual(valuesOf(y), [14, 4, 0.5, 29, 11.5, 4.25, 0, 1, 2, 0, 1, 2]);
  assertClose(await convert(t, 'float32[1,1,1,2]', TWO_PIXELS), [18.15 / 255, 48.15 / 255], 1e-6);
});

test('an integer input gets the bytes, and any float input its floats', async (t) => {
  for (const type of ['uint8', 'int32', 'int64']) {
    const y = await convert(t, `${type}[1,1,2,3]`, TWO_PIXELS, { layout: 'NHWC', mean: 9 });
    assert.deepEqual([y.type, valuesOf(y).map(Number)], [type, [10, 20, 30, 40, 50, 60]]);
  }
  const doubles = await convert(t, 'float64[1,3,1,2]', TWO_PIXELS, { scale: 0.5 });
  assert.deepEqual(valuesOf(doubles), [5, 20, 10, 25, 15, 30]);
  const halves = await convert(t, 'float16[1,3,1,1]', TWO_PIXELS, { scale: 1, mean: [24, 33, 45] });
  assert.deepEqual([...new Uint16Array((halves.data as Uint16Array).buffer)], [0x3c00, 0x4000, 0]);
});

test('toSource undoes each fit', async (t) => {
  const session = await open(t, echoModel('float32[1,3,10,10]'));
  const corners = { fill: [0, 0, 40, 16], cover: [12, 0, 28, 16], contain: [0, -12, 40, 28] };
  for (const [fit, expected] of Object.entries(corners)) {
    const x = new Picture(noise(40, 16), { fit } as PictureOptions);
    await fails(() => x.toSource(0, 0), 'INVALID_INPUT', /needs a run/);
    await session.run({ x: new Proxy(x, {}) });
    const found = [x.toSource(0, 0), x.toSource(10, 10)].flatMap(Object.values);
    assert.ok(largestDifference(found, expected) < 1e-9, `${fit}: ${found}`);
  }
});

test('wrong sources, options and inputs are named', async (t) => {
  const wrongOptions: [unknown, RegExp][] = [
    [{ fit: 'crop' }, /fit is "crop", not one of "fill"/],
    [{ width: 0 }, /width is 0/],
    [{ std: [1, 0, 1] }, /std is \[1, 0, 1\]/],
    [{ mean: '1' }, /mean is "1"/],
    [{ padding: 256 }, /padding is 256/],
    [{ resizedWidth: 3 }, /no option "resizedWidth"/],
    [{ mean: [1, 2] }, /mean has 2 numbers, but the input "x" has 3/],
  ];
  const session = await open(t, echoModel('float32[1,3,2,2]'));
  const run = (source: unknown, options?: unknown) => () =>
    session.run({ x: new Picture(source as Pixels, options as PictureOptions) });
  for (const [options, message] of wrongOptions) {
    await fails(run(TWO_PIXELS, options), 'INVALID_INPUT', message);
  }
  await fails(run('cat.png'), 'INVALID_INPUT', /not from a string/);
  await fails(run({ width: 2, height: 2 }), 'INVALID_INPUT', /not from an Object/);
  await fails(run({ ...TWO_PIXELS, width: 3 }), 'INVALID_INPUT', /8 bytes are not 3 by 1 pixels/);
  await fails(run({ ...TWO_PIXELS, height: -1 }), 'INVALID_INPUT', /size is 2 by -1/);
  await fails(run({ ...TWO_PIXELS, data: [1, 2] }), 'INVALID_INPUT', /data is an Array/);
  for (const port of [
    'float32[2,3,4,4]',
    'float32[1,5,4,4]',
    'float32[9]',
    'float32[1,3,0,4]',
    'bool[1,3,4,4]',
    'sequence<float32>',
  ]) {
    await fails(() => convert(t, port, TWO_PIXELS), 'INVALID_INPUT', /"x" cannot take a Picture/);
  }
  assert.equal((await run(TWO_PIXELS, { fit: null })()).y.size, 12);
});

test('a picture counts against the memory limit, and the session goes on', async (t) => {
  const session = await open(t, echoModel('float32[1,3,h,w]'), { memoryLimit: 1e6 });
  const run = (width: number) => session.run({ x: new Picture(TWO_PIXELS, { width }) });
  await fails(() => run(2000), 'OUT_OF_MEMORY', /memoryLimit/);
  assert.deepEqual((await run(4)).y.dims, [1, 3, 2, 4]);
});

for (const [mode, options] of MODES) {
  describe(mode, () => {
    test('two pictures and a tensor share a run, which reads them at once', async (t) => {
      const model = writeModel({
        inputs: { a: 'float32[1,3,1,2]', b: 'float32[1,1,1,1]', c: 'float32[1]' },
        nodes: [node('Sum', ['a', 'b', 'c'], 'y')],
        outputs: { y: 'float32[1,3,1,2]' },
      });
      const session = await open(t, model, options);
      const data = Buffer.from(TWO_PIXELS.data);
      const a = new Picture({ ...TWO_PIXELS, data }, { scale: 1 });
      const b = new Picture(noise(3, 3), { scale: 0, mean: -100 });
      const feeds = { a, b, c: new Tensor('float32', [1]) };
      const first = session.run(feeds);
      data.fill(5);
      const second = session.run(feeds);
      assert.deepEqual(valuesOf((await first).y), [111, 141, 121, 151, 131, 161]);
      assert.deepEqual(valuesOf((await second).y), new Array(6).fill(106));
    });

    const outcomesOf = (runs: Promise<Record<string, Tensor>>[]) =>
      Promise.all(
        runs.map((run) =>
          run.then(
            ({ y }) => y.data[0],
            (error: Error) => error.name,
          ),
        ),
      );

    test('with latest, only the newest of the runs that wait is made', async (t) => {
      const session = await open(t, echoModel('float32[1]'), options);
      const x = new Tensor('float32', [0]);
      const run = (latest: boolean, value: number) => {
        x.data[0] = value;
        return session.run({ x }, { latest });
      };
      const all = [true, true, true, true].map(run);
      x.data[0] = -1;
      assert.deepEqual(await outcomesOf(all), [0, 'AbortError', 'AbortError', 3]);
      const mixed = [false, false, true, false, true].map(run);
      assert.deepEqual(await outcomesOf(mixed), [0, 1, 'AbortError', 3, 4]);
      assert.deepEqual(await outcomesOf([run(true, 7)]), [7]);
    });

    test('a run with latest outlasts a failure before it and a release, and hears its signal', async (t) => {
      const session = await open(t, echoModel('uint8[1,1]'), options);
      const x = new Picture({ data: Uint8Array.of(9), width: 1, height: 1 });
      const controller = new AbortController();
      const { signal } = controller;
      const aborted = [session.run({ x }), session.run({ x }, { latest: true, signal })];
      controller.abort(new RangeError());
      assert.deepEqual(await outcomesOf(aborted), [9, 'RangeError']);
      const last = outcomesOf([session.run({}), session.run({ x }, { latest: true })]);
      await session.release();
      assert.deepEqual(await last, ['SanderlingError', 9]);
    });
  });
}
