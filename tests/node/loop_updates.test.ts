// A Loop's body changes its state in place, but never one that something else still holds.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { Tensor, type Value } from 'sanderling';
import { open, valuesOf } from './support/checks.js';
import { node, writeModel } from './support/model_writer.js';
import { count, floats } from './support/models.js';

const MARKS = [
  node('Reshape', ['trip', 'square'], 'place'),
  node('ScatterND', ['state', 'place', 'one'], 'once'),
  node('ScatterND', ['once', 'place', 'one'], 'next', { reduction: 'add' }),
  node('Identity', ['going'], 'still'),
];

/** Turn `i` sets element `i` to 2. With `history`, each turn also gives the state that it got. */
function markingLoop(history: boolean) {
  const body = {
    inputs: { trip: 'int64[]', going: 'bool[]', state: 'float32[n]' },
    nodes: history ? [node('Identity', ['state'], 'before'), ...MARKS] : MARKS,
    outputs: { still: 'bool[]', next: 'float32[n]', ...(history && { before: 'float32[n]' }) },
  };
  return writeModel({
    inputs: { trips: 'int64[]', x: 'float32[n]' },
    initializers: { one: floats(1), square: new Tensor('int64', [1, 1]) },
    nodes: [node('Loop', ['trips', '', 'x'], history ? ['y', 'rows'] : 'y', { body })],
    outputs: { y: 'float32[n]', x: 'float32[n]', ...(history && { rows: 'float32[t,n]' }) },
  });
}

test('a state that is scattered into is copied once', async (t) => {
  const session = await open(t, markingLoop(false));
  const x = new Tensor(new Float32Array(1 << 18));
  const { peakBytes } = await session.profile({ trips: count(50), x });
  assert.equal(Math.round(peakBytes / x.data.byteLength), 2);
});

test('the first state, and one that a turn gives out, stay as they were', async (t) => {
  const session = await open(t, markingLoop(true));
  const { x, y, rows } = await session.run({ trips: count(3), x: floats(0, 0, 0) });
  assert.deepEqual([x, y, rows].map(valuesOf), [
    [0, 0, 0],
    [2, 2, 2],
    [0, 0, 0, 2, 0, 0, 2, 2, 0],
  ]);
});

test('a sequence that two nodes change gives each its own', async (t) => {
  const sequence = 'sequence<float32>';
  const session = await open(
    t,
    writeModel({
      inputs: { a: 'float32[1]', b: 'float32[1]' },
      nodes: [
        node('SequenceConstruct', ['a'], 'first'),
        node('SequenceInsert', ['first', 'b'], 'second'),
        node('Identity', ['second'], 'kept'),
        node('SequenceInsert', ['second', 'a'], 'longer'),
        node('SequenceErase', ['second'], 'shorter'),
      ],
      outputs: { kept: sequence, longer: sequence, shorter: sequence },
    }),
  );
  const outputs = await session.run<Value>({ a: floats(1), b: floats(2) });
  const lists = Object.values(outputs).map((items) => (items as Tensor[]).flatMap(valuesOf));
  assert.deepEqual(lists, [[1, 2], [1, 2, 1], [1]]);
});
