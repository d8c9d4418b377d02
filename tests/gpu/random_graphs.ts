// The graphs that `npm run soak:gpu` draws give on the GPU what they give on the CPU, unoptimised.
import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { test, type TestContext } from 'node:test';

import { env, SanderlingError } from 'sanderling';
import { findDifference } from '../../js/testing/compare.js';
import { readDataSets } from '../../js/testing/test_case.js';
import { ROOT } from '../../tools/locate.js';
import { readFrom } from '../node/support/checks.js';
import { limitBindings, useDevice } from './support/devices.js';
import { createFrom } from './support/folders.js';
import { placementOf } from './support/placement.js';

const GRAPHS = `${ROOT}/build/random_graphs`;
/** From one vector up to the default. The largest tensors have 12,000 bytes. */
const BINDINGS = [16, 64, 256, 1024, 4096, 1 << 27];
const SECOND_PART = /var<storage.*_1:/;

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
  } finally {
    await session.release();
  }
}

async function watchedDevice(t: TestContext, bytes: number) {
  const device = await useDevice(t);
  limitBindings(device, bytes);
  return { device, shaders: t.mock.method(device, 'createShaderModule').mock };
}

function needsLargerBindings(error: unknown): boolean {
  return error instanceof SanderlingError && /the GPU binds only/.test(error.message);
}

/** On the first of `devices` whose bindings are enough for every node. */
async function checkOnFirst(devices: Awaited<ReturnType<typeof watchedDevice>>[], folder: string) {
  const [{ device, shaders }, ...others] = devices;
  env.webgpu.device = device;
  shaders.resetCalls();
  try {
    const outcome = await check(folder);
    return {
      ...outcome,
      isSplit: shaders.calls.some((it) => SECOND_PART.test(it.arguments[0].code)),
    };
  } catch (error) {
    if (needsLargerBindings(error) && others.length > 0) return checkOnFirst(others, folder);
    return { problems: [String(error)], onGpu: 0, onCpu: [], isSplit: false };
  }
}

test('random graphs', async (t) => {
  const devices = [];
  for (const bytes of BINDINGS) devices.push(await watchedDevice(t, bytes));
  const counts = { gpu: 0, mixed: 0, cpu: 0, split: 0, wrong: 0 };
  for (const seed of readdirSync(GRAPHS)) {
    const choices = Number(seed) % 3 === 0 ? devices.slice(-1) : devices;
    const { problems, onGpu, onCpu, isSplit } = await checkOnFirst(choices, `${GRAPHS}/${seed}`);
    for (const problem of problems) console.log(`${seed}: ${problem}`);
    counts[onGpu === 0 ? 'cpu' : onCpu.length > 0 ? 'mixed' : 'gpu']++;
    counts.split += Number(isSplit);
    counts.wrong += Number(problems.length > 0);
  }
  t.diagnostic(JSON.stringify(counts));
  assert.equal(counts.wrong, 0);
  assert.ok(counts.gpu > 0 && counts.mixed > 0 && counts.split > 0);
});
