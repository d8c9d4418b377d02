// Each mistake gives an error that names its cause, and the engine goes on working.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';

import { InferenceSession, Tensor, type ErrorCode } from 'sanderling';
import { fails, MODES, open, valuesOf } from './support/checks.js';
import { node, writeModel } from './support/model_writer.js';
import { floats, hungryFeeds, hungryModel, identityModel, scaleModel } from './support/models.js';
import { CAPPED, testFault, TIME_LIMIT } from './support/survival.js';

const pair = floats(1, 2);

function detached(): Tensor {
  const tensor = new Tensor('float32', [1, 2]);
  structuredClone(tensor.data, { transfer: [tensor.data.buffer as ArrayBuffer] });
  return tensor;
}

const WRONG_RUNS: [name: string, args: unknown[], message: RegExp, code?: ErrorCode][] = [
  ['no feeds', [], /feeds must be an object.*"x".*not undefined/],
  ['a tensor in place of the feeds', [new Tensor('float32', [1])], /feeds must be.*not a Tensor/],
  ['an array of feeds', [[pair]], /feeds must be an object.*not an Array/],
  ['a missing input', [{}], /"x" is missing/],
  ['a misspelt input', [{ X: pair }], /no input "X"; it has "x"/],
  ['an extra input', [{ x: pair, mask: pair }], /no input "mask"/],
  ['a bare array', [{ x: pair.data }], /"x" must be a Tensor, but is a Float32Array/],
  ['null', [{ x: null }], /"x" has nothing/],
  ['a wrong type', [{ x: new Tensor('int32', [1, 2]) }], /"x" is int32.*expects float32/],
  ['a wrong rank', [{ x: { ...pair, dims: [1, 2] } }], /"x" has rank 2/],
  ['a wrong size', [{ x: floats(1, 2, 3) }], /"x" has the shape \[3\].*expects \[2\]/],
  ['too little data', [{ x: { ...floats(1), dims: [2] } }], /"x".*need 2 values.*has 1/],
  ['a wrong array', [{ x: { ...pair, data: new Float64Array(2) } }], /Float32Array, not a Float64/],
  ['a negative size', [{ x: { ...pair, dims: [-2] } }], /dims \[-2\]/],
  ['a huge size', [{ x: { ...floats(), dims: [0, 2 ** 40] } }], /limit/, 'LIMIT_EXCEEDED'],
  ['a huge rank', [{ x: { ...floats(1), dims: Array(40).fill(1) } }], /40/, 'LIMIT_EXCEEDED'],
  ['a complex type', [{ x: { ...pair, type: 'complex64' } }], /complex64/, 'UNSUPPORTED'],
  ['a detached buffer', [{ x: detached() }], /"x".*detached/],
  ['an unknown output', [{ x: pair }, ['z']], /no output "z"; it has "y"/],
  ['a bare name as fetches', [{ x: pair }, 'y'], /second argument.*a string/],
  ['an unknown output to keep', [{ x: pair }, { keep: ['z'] }], /no output "z"/],
  ['a bare name to keep', [{ x: pair }, { keep: 'y' }], /keep is a string, not an array/],
  [
    'a controller as signal',
    [{ x: pair }, { signal: new AbortController() }],
    /an AbortController/,
  ],
  [
    'a wrong tensor for an output',
    [{ x: pair }, { y: new Tensor('int8', [0]) }],
    /"y" is float32\[2\]/,
  ],
];

const unknownOperators = writeModel({
  opsets: { custom: 1 },
  inputs: { x: 'float32' },
  nodes: [node('custom:Warp', ['x'], 'a'), node('custom:Weft', ['a'], 'y')],
  outputs: { y: 'float32' },
});
const page = new TextEncoder().encode('<!doctype html><title>Not found</title>');
const good = scaleModel();

const WRONG_LOADS: [name: string, model: unknown, options: object, ErrorCode, RegExp][] = [
  ['no model', undefined, {}, 'INVALID_INPUT', /this is undefined/],
  ['a promise', Promise.resolve(good), {}, 'INVALID_INPUT', /this is a Promise/],
  ['no bytes', new Uint8Array(), {}, 'NOT_A_MODEL', /empty/],
  ['a web page', page, {}, 'NOT_A_MODEL', /HTML/],
  ['half a model', good.subarray(0, 50), {}, 'NOT_A_MODEL', /cut short/],
  ['a missing file', 'no/such.onnx', {}, 'READ_FAILED', /such\.onnx: there is no such file/],
  ['a folder', '.', {}, 'READ_FAILED', /not a file/],
  ['unsupported operators', unknownOperators, {}, 'UNSUPPORTED', /Warp.*Weft/],
  ['an unknown provider', good, { executionProviders: ['cuda'] }, 'UNSUPPORTED', /"cuda".*"wasm"/],
  ['an unknown level', good, { graphOptimizationLevel: 'max' }, 'INVALID_INPUT', /"max"/],
  ['a negative size', good, { freeDimensionOverrides: { n: -1 } }, 'INVALID_INPUT', /"n".*-1/],
  ['a limit in words', good, { memoryLimit: '1GB' }, 'INVALID_INPUT', /memoryLimit is 1GB/],
  [
    'a model past the limit',
    scaleModel(floats(...Array(5000).fill(1))),
    { memoryLimit: 10_000 },
    'OUT_OF_MEMORY',
    /limit/i,
  ],
];

for (const [mode, uncapped] of MODES) {
  const options = { ...uncapped, memoryLimit: CAPPED.memoryLimit };
  describe(mode, () => {
    for (const [name, args, message, code = 'INVALID_INPUT'] of WRONG_RUNS) {
      testFault(`a run with ${name}`, async (t) => {
        const session = await open(t, identityModel('float32[2]'), options);
        await fails(() => Reflect.apply(session.run, session, args), code, message);
        assert.deepEqual(valuesOf((await session.run({ x: pair })).y), [1, 2]);
      });
    }

    for (const [name, model, wrong, code, message] of WRONG_LOADS) {
      test(`loading ${name}`, { timeout: TIME_LIMIT }, async (t) => {
        const older = await open(t, good, options);
        await fails(() => open(t, model as string, { ...options, ...wrong }), code, message);
        for (const session of [older, await open(t, good, options)]) {
          assert.deepEqual(valuesOf((await session.run({ x: pair })).y), [2, 4]);
        }
      });
    }

    testFault('a run past memoryLimit, or past all memory', async (t) => {
      const capped = await open(t, hungryModel(), { ...options, memoryLimit: 1e6 });
      await fails(() => capped.run(hungryFeeds(1e6)), 'OUT_OF_MEMORY', /limit/i);
      assert.deepEqual(valuesOf((await capped.run(hungryFeeds(1000))).y), [1000]);
      const free = await open(t, hungryModel(), uncapped);
      await fails(() => free.run(hungryFeeds(2e9)), 'OUT_OF_MEMORY', /Expand/);
      assert.deepEqual(valuesOf((await free.run(hungryFeeds(1e6))).y), [1e6]);
    });

    testFault('use after release', async () => {
      const session = await InferenceSession.create(good, options);
      await session.release();
      await fails(() => session.run({ x: pair }), 'RELEASED', /session has been released/);
      await fails(() => session.explain(), 'RELEASED', /session has been released/);
    });
  });
}

test('a tensor is checked when it is made', async () => {
  const make =
    (...args: unknown[]) =>
    () =>
      Reflect.construct(Tensor, args);
  await fails(make('float', [1]), 'INVALID_INPUT', /type "float"/);
  await fails(make([1, 2]), 'INVALID_INPUT', /type of a tensor/);
  await fails(make('float32', [[1], [2]]), 'INVALID_INPUT', /item 0 is an Array/);
  await fails(make('int64', [1.5]), 'INVALID_INPUT', /other than int64/);
  await fails(make('bfloat16', [1]), 'INVALID_INPUT', /Uint16Array of bits/);
  await fails(make('float32', [1], [1n]), 'INVALID_INPUT', /whole numbers/);
});
