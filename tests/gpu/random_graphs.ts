// The graphs that `npm run soak:gpu` draws give on the GPU what they give on the CPU, unoptimised.
import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { test } from 'node:test';

import { findDifference } from '../../js/testing/compare.js';
import { readDataSets } from '../../js/testing/test_case.js';
import { ROOT } from '../../tools/locate.js';
import { readFrom } from '../node/support/checks.js';
import { limitBindings, useDevice } from './support/devices.js';
import { createFrom } from './support/folders.js';
import { placementOf } from './support/placement.js';

const GRAPHS = `${ROOT}/build/random_graphs`;
/** The largest tensors have 12,000 bytes. A node that needs over eight bindings is refused. */
const BINDINGS = [1 << 27, 4096, 1024];

async function check(folder: string) {
  const session = await createFrom(folder);
  try {
    const [{ inputs, outputs }] = await readDataSets(readFrom(folder), session);
    const errors = JSON.parse(readFileSync(`${folder}/errors.json`, 'utf8'));
    const got = await session.run(inputs);
    const problems = session.outputNames.flatMap(
      (name, index) =>
        findDifference(got[name], outputs[name], { rtol: 0, atol: errors[index] }) ?? [],
    );
    return { problems, ...(await placementOf(session)) };
  } catch (error) {
    return { problems: [String(error)], onGpu: 0, onCpu: [] };
  } finally {
    await session.release();
  }
}

for (const [turn, bytes] of BINDINGS.entries()) {
  test(`random graphs, with bindings of ${bytes} bytes`, async (t) => {
    limitBindings(await useDevice(t), bytes);
    const seeds = readdirSync(GRAPHS).filter((seed) => Number(seed) % BINDINGS.length === turn);
    const faults: string[] = [];
    const placed = { gpu: 0, mixed: 0, cpu: 0 };
    for (const seed of seeds) {
      const { problems, onGpu, onCpu } = await check(`${GRAPHS}/${seed}`);
      faults.push(...problems.map((problem) => `${seed}: ${problem}`));
      placed[onGpu === 0 ? 'cpu' : onCpu.length > 0 ? 'mixed' : 'gpu']++;
    }
    t.diagnostic(JSON.stringify(placed));
    assert.deepEqual(faults, []);
    assert.ok(placed.gpu > 0 && placed.mixed > 0);
  });
}
