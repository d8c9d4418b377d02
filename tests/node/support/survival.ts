// Tests of faults, each of which also checks that the engine goes on working.
import assert from 'node:assert/strict';
import { syncBuiltinESMExports } from 'node:module';
import os from 'node:os';
import { after, before, mock, test, type TestContext } from 'node:test';

import { InferenceSession } from 'sanderling';
import { open, valuesOf } from './checks.js';
import { floats, scaleModel } from './models.js';

/** In a worker, so that the time limit can end a test that hangs. */
export const CAPPED = { worker: true, memoryLimit: 64 << 20 };
export const TIME_LIMIT = 120_000;

// With more cores the sessions would get a worker each, and a fault could not reach the older one.
mock.method(os, 'availableParallelism', () => 1);
syncBuiltinESMExports();

let older: InferenceSession;

before(async () => {
  older = await InferenceSession.create(scaleModel(), CAPPED);
});
after(() => older.release());

export function testFault(name: string, provoke: (t: TestContext) => Promise<void>): void {
  void test(name, { timeout: TIME_LIMIT }, async (t) => {
    await provoke(t);
    for (const session of [older, await open(t, scaleModel(), CAPPED)]) {
      assert.deepEqual(valuesOf((await session.run({ x: floats(1, 2) })).y), [2, 4]);
    }
  });
}
