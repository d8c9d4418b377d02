// Times SparseMerge against the same merge with a JavaScript Map. Half of the labels are shared.
import assert from 'node:assert/strict';

import { env, InferenceSession, Tensor } from 'sanderling';

import { modelFromText } from '../tools/models/onnx_text.js';
import { timeInTurns } from './page/timing.js';
import { ratio, Table } from './table.js';

const MODEL = `
<ir_version: 10, opset_import: ["": 21, "ai.sanderling": 1]>
merge (int64[n, 1] a_labels, float[n] a_cells, int64[m, 1] b_labels, float[m] b_cells)
    => (int64[k, 1] labels, float[k] cells) {
  labels, cells = ai.sanderling.SparseMerge(a_labels, a_cells, b_labels, b_cells)
    <combine = minus (float a, float b) => (float c) { c = Sub(a, b) }>
}`;

interface Sparse {
  labels: number[];
  cells: Float32Array;
}

/** Distinct labels in no order. They are small integers, which are a Map's quickest keys. */
function sparse(count: number, first: number, stride: number): Sparse {
  const labels = Array.from({ length: count }, (_, i) => {
    return Math.imul(first + ((i * stride) % count), 0x2545f491) & 0x3fffffff;
  });
  return { labels, cells: Float32Array.from(labels, (label) => (label + first) % 1000) };
}

function mergeWithMap(a: Sparse, b: Sparse): Map<number, number> {
  const merged = new Map<number, number>();
  for (let i = 0; i < a.labels.length; i++) merged.set(a.labels[i] ?? 0, a.cells[i] ?? 0);
  for (let i = 0; i < b.labels.length; i++) {
    const [label, cell] = [b.labels[i] ?? 0, b.cells[i] ?? 0];
    const held = merged.get(label);
    merged.set(label, held === undefined ? cell : held - cell);
  }
  return merged;
}

function feedsOf(side: string, { labels, cells }: Sparse): Record<string, Tensor> {
  return {
    [`${side}_labels`]: new Tensor('int64', BigInt64Array.from(labels, BigInt), [labels.length, 1]),
    [`${side}_cells`]: new Tensor('float32', cells, [cells.length]),
  };
}

env.wasm.numThreads = 1;
const session = await InferenceSession.create(modelFromText(MODEL), { worker: false });
const table = new Table(['Entries on each side', 'SparseMerge, ms', 'Map, ms', 'Speed-up']);
for (const count of [1_000, 10_000, 100_000, 1_000_000]) {
  // The strides are prime to every count.
  const [a, b] = [sparse(count, 0, 1), sparse(count, count / 2, 7919)];
  const feeds = { ...feedsOf('a', a), ...feedsOf('b', b) };
  const { labels, cells } = await session.run(feeds);
  const expected = mergeWithMap(a, b);
  assert.deepEqual(labels?.data, BigInt64Array.from(expected.keys(), BigInt));
  assert.deepEqual(cells?.data, Float32Array.from(expected.values()));

  const calls = [() => session.run(feeds), () => Promise.resolve(mergeWithMap(a, b))];
  const [ours = NaN, theirs = NaN] = (await timeInTurns(calls, 2, 0)).map(({ best }) => best);
  table.row([count.toLocaleString('en'), ours, theirs, ratio(theirs / ours)]);
}
await session.release();
