// One fault at each step in turn of a load and two runs, which cross between the GPU and the CPU.
import assert from 'node:assert/strict';
import { test, type TestContext } from 'node:test';

import { env, InferenceSession, type SanderlingError, type Session } from 'sanderling';
import { GpuCounter } from '../../tools/gpu/counter.js';
import {
  dataOf,
  IN_PLACE,
  MIXED_FEEDS,
  mixedModel,
  refuseBuffers,
  useDevice,
} from './support/devices.js';

const STEPS = [
  [GPUDevice, 'createBuffer'],
  [GPUDevice, 'createShaderModule'],
  [GPUDevice, 'createComputePipelineAsync'],
  [GPUDevice, 'createBindGroup'],
  [GPUDevice, 'createCommandEncoder'],
  [GPUDevice, 'pushErrorScope'],
  [GPUDevice, 'popErrorScope'],
  [GPUQueue, 'writeBuffer'],
  [GPUQueue, 'submit'],
  [GPUBuffer, 'mapAsync'],
  [GPUBuffer, 'getMappedRange'],
] as const;

async function expectAnswers(session: Session): Promise<void> {
  const { y, determinant } = await session.run(MIXED_FEEDS);
  try {
    assert.deepEqual([await dataOf(y), await dataOf(determinant)], [[4, 2, 8, 6], [8]]);
  } finally {
    y.dispose();
  }
}

/** Has `device` destroyed before call number `step`, from 0. Says whether it came to that. */
function loseAt(t: TestContext, device: GPUDevice, step: number): () => boolean {
  let calls = 0;
  for (const [{ prototype }, name] of STEPS) {
    const methods = prototype as unknown as Record<string, (...values: unknown[]) => unknown>;
    const original = methods[name];
    t.mock.method(methods, name, function (this: unknown, ...values: unknown[]) {
      if (calls++ === step) device.destroy();
      return original.apply(this, values);
    });
  }
  return () => calls > step;
}

for (const preferredOutputLocation of ['cpu', 'gpu-buffer'] as const) {
  const options = { ...IN_PLACE, preferredOutputLocation: { y: preferredOutputLocation } };

  /** The session if it has loaded, and the error that ended its work. */
  async function attempt() {
    let session: Session | undefined;
    try {
      session = await InferenceSession.create(mixedModel(), options);
      await expectAnswers(session);
      await expectAnswers(session);
      return { session };
    } catch (error) {
      return { session, error: error as SanderlingError };
    }
  }

  test(`a device is lost at each step, with the output at ${preferredOutputLocation}`, async (t) => {
    for (let step = 0; ; step++) {
      const wasLost = loseAt(t, await useDevice(t), step);
      const { session, error } = await attempt();
      t.mock.restoreAll();
      await session?.release();
      if (!wasLost()) return assert.ok(!error && step > STEPS.length);
      // A device that is dead from the start is replaced, and one that dies at the end is not missed.
      if (error) assert.equal(error.code, 'ENGINE_STOPPED', `step ${step}: ${error.stack}`);

      env.webgpu.device = undefined;
      const next = await attempt();
      assert.ifError(next.error);
      await next.session?.release();
    }
  });

  test(`each buffer is refused, with the output at ${preferredOutputLocation}`, async (t) => {
    const device = await useDevice(t);
    const counter = new GpuCounter();
    t.after(() => counter.stop());
    for (let step = 0; ; step++) {
      let buffers = 0;
      const refusals = refuseBuffers(t, device, () => buffers++ === step);
      const { session, error } = await attempt();
      refusals.restore();
      if (session) await expectAnswers(session);
      await session?.release();
      assert.equal(counter.liveBytes, 0, `buffer ${step}`);
      if (buffers <= step) return assert.ok(!error && step > 2);
      assert.equal(error?.code, 'OUT_OF_MEMORY', `buffer ${step}: ${error?.stack}`);
    }
  });
}
