// A cache that is fed back without `keep`.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { Worker } from 'node:worker_threads';

import { InferenceSession, Tensor } from 'sanderling';
import { fails, MODES, open, valuesOf } from './support/checks.js';
import { node, writeModel } from './support/model_writer.js';

const MODEL = writeModel({
  inputs: { past: 'float32[a,b]' },
  nodes: [node('CumSum', ['past', 'axis'], 'present')],
  initializers: { axis: new Tensor('int64', [1], []) },
  outputs: { present: 'float32[a,b]' },
});
const ones = () => new Tensor('float32', [1, 1, 1], [1, 3]);

test('its data is not sent to the worker', async (t) => {
  const session = await open(t, MODEL);
  const { present } = await session.run({ past: ones() });
  const posts = t.mock.method(Worker.prototype, 'postMessage');
  const next = await session.run({ past: present });
  assert.deepEqual(posts.mock.calls[0].arguments[1], []);
  assert.deepEqual([present.location, valuesOf(present)], ['cpu', [1, 2, 3]]);
  assert.deepEqual(valuesOf(next.present), [1, 3, 6]);
});

const CHANGES: Record<string, [change: (tensor: Tensor) => unknown, sums: number[]]> = {
  data: [(tensor) => (tensor.data[0] = 0), [0, 2, 5]],
  getData: [async (tensor) => ((await tensor.getData())[0] = 0), [0, 2, 5]],
  reshape: [(tensor) => (tensor.reshape([3]).data[0] = 0), [0, 2, 5]],
  'a copy': [(tensor) => ({ ...tensor }.data[0] = 0), [0, 2, 5]],
  'a Proxy': [(tensor) => (new Proxy(tensor, {}).data[0] = 0), [0, 2, 5]],
  cpuData: [(tensor) => Object.assign(tensor, { cpuData: new Float32Array(3) }), [0, 0, 0]],
  dims: [(tensor) => Object.assign(tensor, { dims: [3, 1] }), [1, 2, 3]],
};

for (const [mode, options] of MODES) {
  describe(mode, () => {
    for (const [name, [change, sums]] of Object.entries(CHANGES)) {
      test(`a change through ${name} is fed`, async (t) => {
        const session = await open(t, MODEL, options);
        const { present } = await session.run({ past: ones() });
        await change(present);
        assert.deepEqual(valuesOf((await session.run({ past: present })).present), sums);
      });
    }

    test('it outlives later runs and its session, but not dispose', async (t) => {
      const [first, second] = [await InferenceSession.create(MODEL, options), await open(t, MODEL)];
      const outputs = [await first.run({ past: ones() }), await first.run({ past: ones() })];
      const feed = async ({ present }: Record<string, Tensor>) =>
        assert.deepEqual(valuesOf((await second.run({ past: present })).present), [1, 3, 6]);
      for (const output of outputs) await feed(output);
      const [last] = await Promise.all([first.run({ past: ones() }), first.release()]);
      await feed(last);
      const { present } = await second.run({ past: ones() });
      present.dispose();
      await fails(() => second.run({ past: present }), 'RELEASED', /disposed/);
    });
  });
}
