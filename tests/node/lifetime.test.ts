// What engines cost over time, and what happens when one dies.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { test, type TestContext } from 'node:test';
import type { Worker } from 'node:worker_threads';

import { env, InferenceSession, Tensor } from 'sanderling';
import { fails, open, valuesOf } from './support/checks.js';
import { node, writeModel } from './support/model_writer.js';
import {
  ENDLESS,
  floats,
  hungryFeeds,
  hungryModel,
  loopModel,
  scaleModel,
} from './support/models.js';

env.wasm.numThreads = 1;

const workers: Worker[] = [];
process.on('worker', (worker) => workers.push(worker));
const running = () => workers.filter((worker) => worker.threadId !== -1);

const INITIAL_BYTES = 16 << 20;

/** The wasm memories that this thread makes from now on. */
function watchMemories(t: TestContext): WebAssembly.Memory[] {
  const memories: WebAssembly.Memory[] = [];
  const { Memory } = WebAssembly;
  WebAssembly.Memory = class extends Memory {
    constructor(descriptor: WebAssembly.MemoryDescriptor) {
      super(descriptor);
      memories.push(this);
    }
  };
  t.after(() => (WebAssembly.Memory = Memory));
  return memories;
}

const layer = writeModel({
  inputs: { x: 'float32[rows,64]' },
  initializers: { w: new Tensor(new Float32Array(64 * 256).fill(1), [64, 256]) },
  nodes: [node('MatMul', ['x', 'w'], 'product'), node('Softmax', ['product'], 'y')],
  outputs: { y: 'float32[rows,256]' },
});

function rows(count: number): Tensor {
  return new Tensor(new Float32Array(count * 64), [count, 64]);
}

test('a packed weight takes the room that another has left', async (t) => {
  const memories = watchMemories(t);
  const names = Array.from({ length: 48 }, (_, index) => `w${index}`);
  const weight = new Tensor(new Float32Array(512 * 512).fill(1), [512, 512]);
  const model = writeModel({
    inputs: { h0: 'float32[rows,512]' },
    initializers: Object.fromEntries(names.map((name) => [name, weight])),
    nodes: names.map((name, index) => node('MatMul', [`h${index}`, name], `h${index + 1}`)),
    outputs: { [`h${names.length}`]: '' },
  });
  await open(t, model, { worker: false });
  const ratio = memories[0].buffer.byteLength / model.length;
  assert.ok(ratio < 1.5, `the heap is ${ratio} times the model`);
});

test('memory stays flat', async (t) => {
  const memories = watchMemories(t);
  const options = { worker: false };
  // It holds the engine, which would otherwise be replaced once its heap had grown.
  const session = await open(t, layer, options);
  const heapBytes = () => memories.map((memory) => memory.buffer.byteLength);

  await t.test('over 300 cycles of create, run and release', async () => {
    for (let cycle = 0; cycle < 300; cycle++) {
      const brief = await InferenceSession.create(layer, options);
      (await brief.run({ x: rows(100) }, { keep: ['y'] })).y.dispose();
      await assert.rejects(InferenceSession.create(layer.subarray(0, -20), options));
      await brief.release();
    }
    assert.deepEqual(heapBytes(), [INITIAL_BYTES]);
  });

  await t.test('over 3,000 input shapes', async () => {
    const vector = await open(t, scaleModel(), options);
    for (let size = 1; size <= 3000; size++) {
      await vector.run({ x: new Tensor(new Float32Array(20 * size)) });
      await session.run({ x: rows(1 + ((size * 37) % 300)) });
    }
    assert.deepEqual(heapBytes(), [INITIAL_BYTES]);
  });
});

test('a worker whose heap has grown ends with its last session', async () => {
  // No engine has had a worker yet, but the loader of TypeScript may have.
  workers.length = 0;
  const session = await InferenceSession.create(hungryModel());
  await session.run(hungryFeeds(1e7));
  const [worker, ...others] = running();
  assert.deepEqual(others, []);
  const exit = once(worker, 'exit');
  await session.release();
  await exit;
});

test('a small idle worker serves the next session', async () => {
  const before = workers.length;
  for (let i = 0; i < 3; i++) await (await InferenceSession.create(scaleModel())).release();
  assert.equal(workers.length, before + 1);
});

test('a worker that dies rejects its calls, and new sessions work', async (t) => {
  const session = await open(t, loopModel());
  const endless = { x: floats(0), trips: ENDLESS };
  const pending = [session.run(endless), session.run(endless)].map((run) =>
    fails(() => run, 'ENGINE_STOPPED', /exited.*create the session again/),
  );
  await Promise.all([...running().map((worker) => worker.terminate()), ...pending]);
  await fails(() => session.run(endless), 'ENGINE_STOPPED', /has stopped/);
  const next = await open(t, scaleModel());
  assert.deepEqual(valuesOf((await next.run({ x: floats(1) })).y), [2]);
});
