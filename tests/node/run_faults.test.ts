import assert from 'node:assert/strict';

import { Tensor, type ErrorCode } from 'sanderling';
import type { TensorLike } from '../../js/element_types.js';
import { fails, open, valuesOf } from './support/checks.js';
import { node, writeModel, type Attribute } from './support/model_writer.js';
import { count, ENDLESS, floats, loopModel, scaleModel } from './support/models.js';
import { CAPPED, testFault } from './support/survival.js';

const int32s = (...values: number[]) => new Tensor('int32', values);
const int64s = (...values: (number | bigint)[]) => new Tensor('int64', values.map(BigInt));
const ones = (...dims: number[]) =>
  new Tensor('float32', new Float32Array(dims.reduce((a, b) => a * b)).fill(1), dims);

interface Fault {
  op: string;
  attributes?: Record<string, Attribute>;
  /** Operands that work, before the fault and after it. */
  good: TensorLike[];
  bad: TensorLike[];
  message: RegExp;
  code?: ErrorCode;
}

const lookUp = (op: string, index: number, ...rest: TensorLike[]): Fault => ({
  op,
  good: [ones(3), int64s(1), ...rest],
  bad: [ones(3), int64s(index), ...rest],
  message: new RegExp(`index ${index}\\b`),
});
const grow = (code: ErrorCode, message: RegExp, ...shape: number[]): Fault => ({
  op: 'Expand',
  good: [ones(1), int64s(2)],
  bad: [ones(1), int64s(...shape)],
  message,
  code,
});
const divide = (op: string, a: TensorLike, b: TensorLike, message: RegExp): Fault => ({
  op,
  good: [a, a],
  bad: [a, b],
  message,
});

const FAULTS: Record<string, Fault> = {
  'an index past the end': lookUp('Gather', 3),
  'an index before the start': lookUp('GatherElements', -4),
  'an index that is in range in its low 32 bits': lookUp('GatherND', 2 ** 32 + 1),
  'an index to write to that is out of range': lookUp('ScatterElements', 7, ones(1)),
  'an impossible Reshape': {
    op: 'Reshape',
    good: [ones(6), int64s(2, -1)],
    bad: [ones(6), int64s(4, -1)],
    message: /\[4, ?-1\]/,
  },
  'an impossible broadcast': {
    op: 'Add',
    good: [ones(2, 3), ones(3)],
    bad: [ones(2, 3), ones(2)],
    message: /broadcast/,
  },
  'a mismatched MatMul': {
    op: 'MatMul',
    good: [ones(2, 3), ones(3, 2)],
    bad: [ones(2, 3), ones(4, 2)],
    message: /: [^(]*3[^(]*4/,
  },
  'a mismatched Conv': {
    op: 'Conv',
    attributes: { kernel_shape: [1] },
    good: [ones(1, 2, 3), ones(1, 2, 1)],
    bad: [ones(1, 2, 3), ones(1, 5, 1)],
    message: /channels/,
  },
  'an int32 over zero': divide('Div', int32s(7), int32s(0), /by zero/),
  'an int64 modulo zero': divide('Mod', int64s(7), int64s(0), /by zero/),
  'the smallest int32 over -1': divide('Div', int32s(-(2 ** 31)), int32s(-1), /overflow/),
  'the smallest int64 over -1': divide('Div', int64s(-(2n ** 63n)), int64s(-1), /overflow/),
  'an output past memoryLimit': grow('OUT_OF_MEMORY', /memoryLimit/, 2 ** 28),
  'an output of too many bytes': grow('OUT_OF_MEMORY', /limit/, 2 ** 30),
  'an output of too many elements': grow('OUT_OF_MEMORY', /limit/, 65536, 65536),
  'an output of too many axes': grow('LIMIT_EXCEEDED', /13 axes/, ...Array<number>(13).fill(1)),
};

for (const [name, { op, attributes, good, bad, message, code }] of Object.entries(FAULTS)) {
  testFault(name, async (t) => {
    const named = <T>(values: T[]) => Object.fromEntries(values.map((v, i) => [`x${i}`, v]));
    const inputs = named(good.map(({ type }) => type));
    const nodes = [node(op, Object.keys(inputs), 'y', attributes)];
    const session = await open(t, writeModel({ inputs, nodes, outputs: { y: '' } }), CAPPED);
    const before = valuesOf((await session.run(named(good))).y);
    const blamed = new RegExp(`^${op} "y".*${message.source}`);
    await fails(() => session.run(named(bad)), code ?? 'OPERATOR_FAILED', blamed);
    assert.deepEqual(valuesOf((await session.run(named(good))).y), before);
  });
}

/** Applies `op` to its state and itself `trips` times, and gives each result too. */
function gatheringLoop(op: string, type: string): Uint8Array {
  const body = {
    inputs: { trip: 'int64[]', going: 'bool[]', state: type },
    nodes: [node(op, ['state', 'state'], 'next')],
    outputs: { going: '', next: '', state: '' },
  };
  const nodes = [node('Loop', ['trips', '', 'x'], ['y', 'rows'], { body })];
  return writeModel({ inputs: { trips: 'int64[]', x: type }, nodes, outputs: { y: '', rows: '' } });
}

for (const [name, op, x, twice] of [
  ['gathers rows', 'Add', ones(1 << 16), 2],
  ['doubles a string', 'StringConcat', new Tensor('string', ['a']), 'aa'],
] as const) {
  testFault(`an endless Loop that ${name} meets memoryLimit`, async (t) => {
    const session = await open(t, gatheringLoop(op, x.type), CAPPED);
    await fails(() => session.run({ trips: ENDLESS, x }), 'OUT_OF_MEMORY', /memoryLimit/);
    assert.equal((await session.run({ trips: count(1), x })).y.data[0], twice);
  });
}

testFault('the memory of earlier runs does not count against memoryLimit', async (t) => {
  const session = await open(t, scaleModel(), CAPPED);
  for (const size of [7 << 20, 6 << 20, 5 << 20]) {
    assert.equal((await session.run({ x: ones(size) })).y.data[size - 1], 2);
  }
});

testFault('an endless Loop is aborted', async (t) => {
  const session = await open(t, loopModel(), CAPPED);
  const signal = AbortSignal.timeout(100);
  await assert.rejects(session.run({ trips: ENDLESS, x: floats(0) }, { signal }), {
    name: 'TimeoutError',
  });
  assert.deepEqual(valuesOf((await session.run({ trips: count(3), x: floats(0) })).y), [3]);
});
