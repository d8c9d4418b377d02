// Whether a run fits under memoryLimit depends on that run alone.
import assert from 'node:assert/strict';
import { test, type TestContext } from 'node:test';

import { SanderlingError, Tensor, type Feeds, type InferenceSession } from 'sanderling';
import { fails, open } from './support/checks.js';
import { node, writeModel } from './support/model_writer.js';
import { count, floats, hungryFeeds, hungryModel } from './support/models.js';

const memoryLimit = 4 << 20;

async function fits(session: InferenceSession, feeds: Feeds): Promise<boolean> {
  try {
    await session.run(feeds);
    return true;
  } catch (error) {
    assert.ok(error instanceof SanderlingError && error.code === 'OUT_OF_MEMORY', String(error));
    return false;
  }
}

/** Tries `sizes` in turn on one session and each on a fresh one, and gives those that fit. */
async function fitting(
  t: TestContext,
  model: Uint8Array,
  sizes: number[],
  feedsOf: (size: number) => Feeds,
) {
  const used = await open(t, model, { memoryLimit, worker: false });
  const found = [];
  for (const size of sizes) {
    const fresh = await open(t, model, { memoryLimit, worker: false });
    const expected = await fits(fresh, feedsOf(size));
    await fresh.release();
    assert.equal(await fits(used, feedsOf(size)), expected, `size ${size}`);
    if (expected) found.push(size);
  }
  return found;
}

test('earlier runs, refused or not, change nothing', async (t) => {
  // A feed, two values in the arena, and an output.
  const model = writeModel({
    inputs: { x: 'float32[n,1024]' },
    initializers: { axis: count(0) },
    nodes: [
      node('Transpose', ['x'], 'turned'),
      node('Concat', ['turned', 'turned'], 'twice', { axis: 1 }),
      node('CumSum', ['twice', 'axis'], 'y'),
    ],
    outputs: { y: 'float32[1024,m]' },
  });
  const rising = Array.from({ length: 40 }, (_, step) => 150 + 4 * step);
  const sizes = [...rising, 400, 100, 900, 160, ...rising.toReversed()];
  const found = await fitting(t, model, sizes, (rows) => ({
    x: new Tensor(new Float32Array(1024 * rows), [rows, 1024]),
  }));
  assert.ok(found.includes(160) && !found.includes(400));
});

test('a Loop that fits also fits with fewer turns', async (t) => {
  // Its state grows, so each turn leaves an idle buffer of another size.
  const body = {
    inputs: { trip: 'int64[]', going: 'bool[]', state: 'float32[n]' },
    nodes: [
      node('Concat', ['state', 'x'], 'next', { axis: 0 }),
      node('Identity', ['going'], 'still'),
      node('Neg', ['x'], 'row'),
    ],
    outputs: { still: 'bool[]', next: 'float32[m]', row: 'float32[k]' },
  };
  const model = writeModel({
    inputs: { trips: 'int64[]', x: 'float32[k]' },
    nodes: [node('Loop', ['trips', '', 'x'], ['y', 'rows'], { body })],
    outputs: { y: 'float32[n]', rows: 'float32[t,k]' },
  });
  const x = { ...floats(), dims: [8192], data: new Float32Array(8192) };
  const turns = Array.from({ length: 50 }, (_, index) => index + 1);
  const found = await fitting(t, model, turns, (trips) => ({ trips: count(trips), x }));
  assert.ok(found.length > 20 && found.length < 50);
  assert.deepEqual(found, turns.slice(0, found.length));
});

test('without a limit, a refusal names none', async (t) => {
  const session = await open(t, hungryModel());
  await fails(() => session.run(hungryFeeds(2 ** 31 - 1)), 'OUT_OF_MEMORY', /^(?!.*memoryLimit)/s);
});
