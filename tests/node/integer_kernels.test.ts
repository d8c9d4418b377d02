// The 8-bit kernels of the binary that this Node loads, against plain loops. The core's tests draw
// many more shapes, but cannot run WebAssembly's own dots, narrowings and roundings.
import assert from 'node:assert/strict';
import { test, type TestContext } from 'node:test';

import type { TensorLike } from '../../js/element_types.js';
import { open, valuesOf } from './support/checks.js';
import { floats } from './support/models.js';
import { node, writeModel, type Attribute } from './support/model_writer.js';

const { fround } = Math;
const LOWEST = { int8: -128, uint8: 0 };
type ByteType = keyof typeof LOWEST;
interface Bytes {
  type: ByteType;
  dims: number[];
  data: Int8Array | Uint8Array;
}

let state = 1;
function below(limit: number): number {
  state = (state * 48271) % 0x7fffffff;
  return state % limit;
}
const oneOf = <T>(...choices: T[]) => choices[below(choices.length)];
const byteType = () => oneOf<ByteType>('int8', 'uint8');
/** A power of two makes ties. */
const scale = () => fround(oneOf(0.25, 0.5, (1 + below(999)) / 999));

/** Often they are all at the ends of the range, where a sum of 16 bits would saturate. */
function bytes(type: ByteType, ...dims: number[]): Bytes {
  const length = dims.reduce((a, b) => a * b, 1);
  const draw = oneOf(
    () => below(256),
    () => oneOf(0, 255),
  );
  const values = Array.from({ length }, () => LOWEST[type] + draw());
  return { type, dims, data: type === 'int8' ? Int8Array.from(values) : Uint8Array.from(values) };
}

/** Some hosts have a faster dot for weights of seven bits, and for those of which few have eight. */
function weights(...dims: number[]): Bytes {
  const tensor = bytes(byteType(), ...dims);
  const [middle, kept] = [LOWEST[tensor.type] + 128, oneOf(0, 0.2, 1)];
  const narrowed = (value: number) => Math.round((value + (kept ? middle : 0)) / 2);
  tensor.data.set(
    Array.from(tensor.data, (value) => (below(100) < 100 * kept ? value : narrowed(value))),
  );
  return tensor;
}

/** Halves go to even, and NaN gives the lowest. */
function saturated(units: number, { type, data: [zero] }: Bytes): number {
  const rounded = Math.abs(units % 1) === 0.5 ? 2 * Math.round(units / 2) : Math.round(units);
  if (Number.isNaN(units)) return LOWEST[type];
  return Math.min(Math.max(rounded + zero, LOWEST[type]), LOWEST[type] + 255) + 0;
}

/** Feeds the first input, and makes constants of the others. */
async function run(
  t: TestContext,
  op: string,
  [x, ...constants]: TensorLike[],
  attributes: Record<string, Attribute> = {},
) {
  const initializers = Object.fromEntries(constants.map((tensor, i) => [`c${i}`, tensor]));
  const model = writeModel({
    opsets: { 'com.microsoft': 1 },
    inputs: { x: `${x.type}[${x.dims.join()}]` },
    initializers,
    nodes: [node(op, ['x', ...Object.keys(initializers)], 'y', attributes)],
    outputs: { y: '' },
  });
  const session = await open(t, model, { worker: false });
  return valuesOf((await session.run({ x })).y);
}

test('matrix products are exact', async (t) => {
  for (let round = 0; round < 60; round++) {
    const [rows, depth, columns] = [1 + below(15), oneOf(1, 2, 3, 16, 131), oneOf(1, 8, 13, 67)];
    const [a, b] = [bytes(byteType(), rows, depth), weights(depth, columns)];
    const [aZero, bZeros] = [bytes(a.type), bytes(b.type, oneOf(1, columns))];
    const sums = Array.from({ length: rows * columns }, (_, i) => {
      const [row, column] = [Math.floor(i / columns), i % columns];
      const bZero = bZeros.data[column % bZeros.data.length];
      let sum = 0;
      for (let k = 0; k < depth; k++) {
        sum += (a.data[row * depth + k] - aZero.data[0]) * (b.data[k * columns + column] - bZero);
      }
      return sum;
    });
    assert.deepEqual(await run(t, 'MatMulInteger', [a, b, aZero, bZeros]), sums, `round ${round}`);
  }
});

test('convolutions are exact, and requantise to even', async (t) => {
  for (let round = 0; round < 95; round++) {
    const byWinograd = round >= 80;
    const [group, inputs, outputs] = byWinograd
      ? [1, oneOf(16, 40), oneOf(8, 11)]
      : oneOf([1, 3, 9], [1, 16, 8], [2, 5, 3], [19, 1, 1], [8, 1, 1]);
    const [kernel, stride] = byWinograd ? [3, 1] : [oneOf(1, 2, 3, 3, 5), oneOf(1, 1, 2)];
    const pad = below(3);
    const [size, channels] = [(byWinograd ? 7 : kernel) + below(8), group * outputs];
    const side = Math.floor((size + 2 * pad - kernel) / stride) + 1;
    const x = bytes(byteType(), 1, group * inputs, size, size);
    const w = weights(channels, inputs, kernel, kernel);
    const [xZero, wZeros, yZero] = [bytes(x.type), bytes(w.type, channels), bytes(byteType())];
    if (below(2)) wZeros.data.fill(w.type === 'int8' ? 0 : oneOf(64, 128));
    const scales = Array.from({ length: channels }, () => scale() / 256);

    const expected = Array.from({ length: channels * side ** 2 }, (_, i) => {
      const channel = Math.floor(i / side ** 2);
      let sum = 0;
      for (let k = 0; k < inputs * kernel ** 2; k++) {
        const plane = Math.floor(channel / outputs) * inputs + Math.floor(k / kernel ** 2);
        const row =
          (Math.floor(i / side) % side) * stride - pad + (Math.floor(k / kernel) % kernel);
        const column = (i % side) * stride - pad + (k % kernel);
        if (Math.min(row, column) < 0 || Math.max(row, column) >= size) continue;
        const weight = w.data[channel * inputs * kernel ** 2 + k] - wZeros.data[channel];
        sum += (x.data[(plane * size + row) * size + column] - xZero.data[0]) * weight;
      }
      return saturated(fround(fround(sum) * scales[channel]), yZero);
    });
    const operands = [x, floats(1), xZero, w, floats(...scales), wZeros, floats(1), yZero];
    const attributes = { group, strides: [stride, stride], pads: [pad, pad, pad, pad] };
    assert.deepEqual(await run(t, 'QLinearConv', operands, attributes), expected, `round ${round}`);
  }
});

test("Winograd's algorithm is exact up to the largest sums that it takes, and beyond", async (t) => {
  for (const inputs of [16, 912, 920]) {
    const [x, w] = [bytes('uint8', 1, inputs, 8, 8), bytes('uint8', 2, inputs, 3, 3)];
    const [xZero, wZeros] = [bytes('uint8'), bytes('uint8', 2)];
    x.data.fill(255);
    xZero.data.fill(0);
    w.data.fill(255).fill(0, w.data.length / 2);
    wZeros.data.set([0, 255]);
    const sum = 9 * inputs * 255 * 255;
    const expected = [sum, -sum].flatMap((value) => Array(36).fill(value));
    assert.deepEqual(await run(t, 'ConvInteger', [x, w, xZero, wZeros]), expected);
  }
});

test('element-wise operators on bytes have the bits of those on floats', async (t) => {
  for (let round = 0; round < 20; round++) {
    const length = 1 + below(70);
    const [a, b] = [1, 2].map(() => {
      const values = bytes(byteType(), length);
      const [step, zero] = [scale(), bytes(values.type)];
      const reals = Array.from(values.data, (value) => fround((value - zero.data[0]) * step));
      return { operands: [values, floats(step), zero], reals };
    });
    const [step, zero] = [scale(), bytes(byteType())];
    const check = async (op: string, operands: TensorLike[], reals: number[]) => {
      const expected = reals.map((real) => saturated(fround(fround(real) / step), zero));
      assert.deepEqual(await run(t, op, [...operands, floats(step), zero]), expected, op);
    };
    assert.deepEqual(await run(t, 'DequantizeLinear', a.operands), a.reals);
    const awkward = a.reals.map((real) => oneOf(real, real, oneOf(NaN, 1 / 0, -1 / 0, 3e9, -2e7)));
    await check('QuantizeLinear', [floats(...awkward)], awkward);
    const both = [...a.operands, ...b.operands];
    const sums = a.reals.map((real, i) => real + b.reals[i]);
    await check('com.microsoft:QLinearAdd', both, sums);
    const products = a.reals.map((real, i) => real * b.reals[i]);
    await check('com.microsoft:QLinearMul', both, products);
  }
});
