// Each skeleton against the CPU, on seeded awkward shapes. Sizes named by a letter vary from run to run.
import assert from 'node:assert/strict';
import { test, type TestContext } from 'node:test';

import { Tensor } from 'sanderling';
import { findDifference } from '../../js/testing/compare.js';
import { open, valuesOf } from '../node/support/checks.js';
import {
  float,
  node,
  writeModel,
  type Attribute,
  type Model,
} from '../node/support/model_writer.js';
import { Random } from '../node/support/random.js';
import { IN_PLACE, limitBindings, useDevice, vector } from './support/devices.js';
import { placementOf } from './support/placement.js';

const random = new Random(1);
// On either side of the widths of vectors, tiles and workgroups.
const SIZES = [1, 2, 3, 5, 8, 17, 31, 33, 67];
const RUNS = 4;

/** An operand is an input's type, a constant, or `''` if it is omitted. */
function single(op: string, operands: (string | Tensor)[], attributes?: Record<string, Attribute>) {
  const entries = operands.map((operand, index) => [operand && `x${index}`, operand] as const);
  const named = entries.filter(([name]) => name);
  return {
    opset: 23,
    opsets: { 'com.microsoft': 1 },
    inputs: Object.fromEntries(named.filter(([, it]) => typeof it === 'string')),
    initializers: Object.fromEntries(named.filter(([, it]) => typeof it !== 'string')),
    nodes: [
      node(
        op,
        entries.map(([name]) => name),
        'y',
        attributes,
      ),
    ],
    outputs: { y: '' },
  } as Model;
}

const x = (sizes: string) => `float32[${sizes}]`;
const w = (...dims: number[]) => random.floats(dims);
const bytes = (...dims: number[]) => random.integers('uint8', dims, 0, 255);
const signed = (...dims: number[]) => random.integers('int8', dims, -128, 127);
const ints = (...values: number[]) => new Tensor('int64', values);
const padded = { pads: [1, 2, 1, 0] };

function blocks(bits: number, K: number, N: number, block_size: number, hasZeros: boolean) {
  const count = Math.ceil(K / block_size);
  const zeros = hasZeros ? bytes(N * Math.ceil((count * bits) / 8)) : '';
  const operands = [x(`m,${K}`), bytes(N, count, (block_size * bits) / 8), w(N * count), zeros];
  return single('com.microsoft:MatMulNBits', operands, {
    K,
    N,
    bits,
    block_size,
    accuracy_level: 1,
  });
}

const CASES: Record<string, Model> = {
  'a product with weights': single('MatMul', [x('m,37'), w(37, 70)]),
  'a product of aligned sizes': single('Gemm', [x('m,128'), w(132, 128), w(132)], { transB: 1 }),
  'a product of one deep row': single('MatMul', [x('1,1030'), w(1030, 21)]),
  'a product of batches that broadcast': single('MatMul', [x('2,1,m,k'), x('3,k,n')]),
  'a product with a vector': single('MatMul', [x('2,m,k'), x('k')]),
  'a product of bytes': single('MatMulInteger', ['uint8[m,1500]', signed(1500, 9), bytes()]),
  'blocks of 4 bits': blocks(4, 2112, 19, 32, false),
  'blocks of 4 bits with a ragged end': blocks(4, 70, 5, 16, true),
  'blocks of 8 bits': blocks(8, 100, 33, 64, true),
  'a convolution': single('Conv', [x('2,3,h,w'), w(10, 3, 3, 3), w(10)], padded),
  'a convolution of aligned channels': single('Conv', [x('1,16,h,w'), w(24, 16, 3, 2)], {
    ...padded,
    strides: [2, 1],
  }),
  'a grouped convolution': single('Conv', [x('1,6,h,w'), w(9, 2, 2, 2)], {
    ...padded,
    group: 3,
    dilations: [2, 2],
  }),
  'a depthwise convolution': single('Conv', [x('1,8,h,w'), w(8, 1, 3, 3)], { ...padded, group: 8 }),
  'a depthwise convolution with a multiplier': single('Conv', [x('1,3,h,w'), w(6, 1, 3, 3)], {
    ...padded,
    group: 3,
    strides: [2, 2],
  }),
  'a convolution in one dimension': single('Conv', [x('2,5,n'), w(7, 5, 9)], { pads: [4, 4] }),
  'a transposed convolution': single('ConvTranspose', [x('1,6,h,w'), w(6, 5, 3, 4)], {
    strides: [2, 3],
    group: 2,
  }),
  'a convolution of bytes': single(
    'ConvInteger',
    ['uint8[1,5,h,w]', signed(6, 5, 3, 3), bytes()],
    padded,
  ),
  'attention with a mask': single('Attention', [
    x('2,4,q,12'),
    x('2,2,k,12'),
    x('2,2,k,7'),
    x('q,k'),
  ]),
  'causal attention with wide heads': single(
    'Attention',
    [x('1,1,q,136'), x('1,1,q,136'), x('1,1,q,136')],
    { is_causal: 1, softcap: float(2) },
  ),
  "attention of a decoder's step": single('Attention', [
    x('1,3,1,72'),
    x('1,1,300,72'),
    x('1,1,300,72'),
  ]),
  'a softmax of long rows': single('Softmax', [x('m,1001')]),
  'a softmax along an outer axis': single('LogSoftmax', [x('m,k,n')], { axis: 1 }),
  'a layer norm': single('LayerNormalization', [x('m,300'), w(300), w(300)]),
  'an instance norm': single('InstanceNormalization', [x('2,3,9,n'), w(3), w(3)]),
  'a sum over scattered axes': single('ReduceSum', [x('a,b,c'), ints(0, 2)]),
  'a maximum of everything': single('ReduceMax', [x('300,a,b')]),
  'an ArgMax': single('ArgMax', [x('m,5000')], { axis: 1 }),
  'a pool': single('AveragePool', [x('1,4,h,w')], {
    ...padded,
    kernel_shape: [3, 3],
    strides: [2, 2],
    ceil_mode: 1,
  }),
  'a resize': single('Resize', [x('1,3,h,w'), '', new Tensor('float32', [1, 1, 2.5, 1.5])], {
    mode: 'linear',
  }),
  'a grid sample': single('GridSample', [x('1,3,h,w'), x('1,m,n,2')]),
  'a broadcast of bytes': single('Max', ['uint8[a,1,c]', 'uint8[b,c]']),
  'a transpose': single('Transpose', [x('a,b,c')], { perm: [2, 0, 1] }),
  'a concatenation of more parts than there are bindings': single(
    'Concat',
    Array(11).fill(x('a,b')),
    { axis: 1 },
  ),
};

function drawFeeds({ inputs = {} }: Model, run: number) {
  const random = new Random(run);
  const sizes: Record<string, number> = {};
  const draw = () => (run === 0 ? 1 : SIZES[random.integer(1, SIZES.length - 1)]);
  const feeds = Object.entries(inputs).map(([name, declared]) => {
    const [type, shape] = declared.split(/[[\]]/);
    const dims = shape.split(',').map((size) => Number(size) || (sizes[size] ??= draw()));
    return [name, type === 'uint8' ? random.integers(type, dims, 0, 255) : random.floats(dims)];
  });
  return Object.fromEntries(feeds);
}

async function compare(t: TestContext, model: Model, runs: number): Promise<void> {
  const gpu = await open(t, writeModel(model), IN_PLACE);
  const cpu = await open(t, writeModel(model), { worker: false });
  assert.deepEqual((await placementOf(gpu)).onCpu, []);
  for (let run = 0; run < runs; run++) {
    const feeds = drawFeeds(model, run);
    const [{ y: got }, { y: want }] = [await gpu.run(feeds), await cpu.run(feeds)];
    assert.equal(findDifference(got, want, { rtol: 1e-5, scaled: 1e-5 }), undefined, `run ${run}`);
  }
}

// The device has WebGPU's default limits, and no optional feature.
for (const [name, model] of Object.entries(CASES)) {
  test(name, async (t) => {
    await useDevice(t);
    await compare(t, model, RUNS);
  });
}

const SPLIT_CASES: Record<string, Model> = {
  'weights and rows': single('MatMul', [x('90,300'), w(300, 130)]),
  pictures: single('Conv', [x('1,4,90,90'), w(4, 4, 3, 3)], padded),
};

for (const [name, model] of Object.entries(SPLIT_CASES)) {
  test(`${name} that pass the largest binding are split`, async (t) => {
    const device = await useDevice(t);
    limitBindings(device, 1 << 16);
    const sizes = t.mock.method(device, 'createBindGroup');
    await compare(t, model, 1);
    const entries = sizes.mock.calls.flatMap(({ arguments: [{ entries }] }) => [...entries]);
    const largest = Math.max(...entries.map((it) => (it.resource as GPUBufferBinding).buffer.size));
    assert.equal(largest, 1 << 16);
  });
}

test('a node that needs more bindings than there are is refused', async (t) => {
  limitBindings(await useDevice(t), 16);
  const session = await open(t, writeModel(single('Neg', [x('36')])), IN_PLACE);
  const x0 = new Tensor('float32', new Float32Array(36));
  await assert.rejects(session.run({ x0 }), { code: 'LIMIT_EXCEEDED', message: /binds only 8/ });
});

test('infinity less itself is NaN', async (t) => {
  await useDevice(t);
  const model = writeModel({
    inputs: { x: x('2') },
    nodes: [
      node('Sub', ['x', 'x'], 'difference'),
      node('Div', ['x', 'x'], 'quotient'),
      node('Neg', ['x'], 'negative'),
      node('Add', ['x', 'negative'], 'sum'),
    ],
    outputs: { difference: '', quotient: '', sum: '' },
  });
  const session = await open(t, model, IN_PLACE);
  const { difference, quotient, sum } = await session.run({ x: vector(Infinity, 2) });
  assert.deepEqual([difference, quotient, sum].map(valuesOf), [
    [NaN, 0],
    [NaN, 1],
    [NaN, 0],
  ]);
});

test('more workgroups than one axis holds', async (t) => {
  await useDevice(t);
  await compare(t, single('Sub', [x('2901,1'), x('2901')]), 1);
});
