// What is known only in a run must be found out there, as it is on the CPU.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { Tensor } from 'sanderling';
import { findDifference } from '../../js/testing/compare.js';
import { fails, open, valuesOf } from '../node/support/checks.js';
import { node, writeModel } from '../node/support/model_writer.js';
import { Random } from '../node/support/random.js';
import { IN_PLACE, useDevice, vector } from './support/devices.js';

const ints = (...values: number[]) => new Tensor('int32', values);
const longs = (...values: number[]) => new Tensor('int64', values);

test('an empty feed of integers does not spoil later runs', async (t) => {
  await useDevice(t);
  // The shape that Reshape takes starts a second plan, while `negative` waits on the GPU.
  const model = writeModel({
    inputs: { x: 'int32[n]', opposite: 'int64[2]' },
    nodes: [
      node('Neg', ['x'], 'negative'),
      node('Neg', ['opposite'], 'shape'),
      node('Reshape', ['negative', 'shape'], 'row'),
      node('Abs', ['row'], 'y'),
    ],
    outputs: { negative: '', row: '', y: '' },
  });
  const session = await open(t, model, IN_PLACE);
  for (const values of [[], [1, 2, 3]]) {
    const { y } = await session.run({ x: ints(...values), opposite: longs(-1, 1) });
    assert.deepEqual(valuesOf(y), values);
  }
});

test('too few scales are refused', async (t) => {
  await useDevice(t);
  const random = new Random(1);
  const model = writeModel({
    opsets: { 'com.microsoft': 1 },
    inputs: { x: 'float32[1,32]', scales: 'float32[n]' },
    initializers: { w: random.integers('uint8', [64], 0, 255) },
    nodes: [
      node('com.microsoft:MatMulBnb4', ['x', 'w', 'scales'], 'y', {
        K: 32,
        N: 4,
        block_size: 32,
        quant_type: 1,
      }),
    ],
    outputs: { y: '' },
  });
  const session = await open(t, model, IN_PLACE);
  const x = random.floats([1, 32]);
  await fails(
    () => session.run({ x, scales: vector(1, 2, 3) }),
    'OPERATOR_FAILED',
    /must be 4 elements/,
  );
  assert.deepEqual((await session.run({ x, scales: vector(1, 2, 3, 4) })).y.dims, [1, 4]);
});

test('experts refuse more routes than tokens', async (t) => {
  await useDevice(t);
  const random = new Random(1);
  const model = writeModel({
    opsets: { 'com.microsoft': 1 },
    inputs: { x: 'float32[n,8]', routes: 'float32[m,2]' },
    initializers: { up: random.floats([2, 8, 8]), down: random.floats([2, 8, 8]) },
    nodes: [node('com.microsoft:MoE', ['x', 'routes', 'up', '', 'down'], 'y', { k: 1 })],
    outputs: { y: '' },
  });
  const session = await open(t, model, IN_PLACE);
  const routes = random.floats([3, 2]);
  for (const tokens of [0, 2]) {
    await fails(
      () => session.run({ x: random.floats([tokens, 8]), routes }),
      'OPERATOR_FAILED',
      /MoE/,
    );
  }
  assert.deepEqual((await session.run({ x: random.floats([3, 8]), routes })).y.dims, [3, 8]);
});

test('a rank that the optimiser inferred holds for the shaders, or the run fails', async (t) => {
  await useDevice(t);
  const random = new Random(1);
  // Once the Transpose is a part of the product, nothing checks that `b` is a matrix.
  const model = writeModel({
    inputs: { a: 'float32[300,8]', b: 'float32' },
    initializers: { w: random.floats([8, 8]), all: longs(0, 1) },
    nodes: [
      node('Transpose', ['b'], 'turned', { perm: [1, 0] }),
      node('MatMul', ['a', 'turned'], 'product'),
      node('MatMul', ['product', 'w'], 'mixed'),
      node('ReduceSum', ['mixed', 'all'], 'y'),
    ],
    outputs: { y: '' },
  });
  const [gpu, cpu] = [await open(t, model, IN_PLACE), await open(t, model)];
  const feeds = { a: random.floats([300, 8]), b: random.floats([8, 8]) };
  const [{ y: got }, { y: want }] = [await gpu.run(feeds), await cpu.run(feeds)];
  assert.equal(findDifference(got, want, { rtol: 1e-3 }), undefined);
  const b = random.floats([2, 8, 8]);
  await fails(() => gpu.run({ ...feeds, b }), 'OPERATOR_FAILED', /the graph needs/);
});
