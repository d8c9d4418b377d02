/**
 * Runs the models of the other fuzzers on WebGPU, in a random order and at random sizes. Each shader
 * must validate and hold no name from its model, and nothing may fail as the engine's own fault.
 *
 *     shader_fuzzer.ts SEED SECONDS LAST_INPUT FOLDER...
 */

import assert from 'node:assert/strict';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';

import { env, InferenceSession, SanderlingError, type Session } from 'sanderling';
import { inventTensor } from '../../js/cli/feeds.js';
import { countOf } from '../../js/element_types.js';
import { installDawn } from '../../tools/gpu/dawn.js';
import { Random } from '../node/support/random.js';

/** With which write_seeds.py begins every name. */
const MARK = 'qzx';
const SIZES = [0, 1, 1, 2, 3, 4, 5, 17, 64];
const LARGEST_FEED = 50_000;
const OPTIONS = { executionProviders: ['webgpu'], worker: false, memoryLimit: 8 << 20 };

const [seed, seconds, lastInput, ...folders] = process.argv.slice(2);
const random = new Random(Number(seed));
const findings: string[] = [];
let shaders = 0;

async function watchedDevice(): Promise<GPUDevice> {
  const adapter = await installDawn().requestAdapter();
  assert.ok(adapter, 'there is no adapter');
  const device = await adapter.requestDevice();
  device.addEventListener('uncapturederror', ({ error }) => findings.push(error.message));
  const create = device.createShaderModule.bind(device);
  device.createShaderModule = (descriptor) => {
    shaders++;
    if (descriptor.code.includes(MARK)) findings.push(`a name is in ${descriptor.code}`);
    return create(descriptor);
  };
  return device;
}

async function runOnce(session: Session): Promise<void> {
  const sizes: Record<string, number> = {};
  const sizeOf = (size: number | string) =>
    typeof size === 'number' ? size : (sizes[size] ??= SIZES[random.integer(0, SIZES.length - 1)]);
  const inputs = session.inputMetadata.map((it) => ({ ...it, shape: it.shape.map(sizeOf) }));
  if (inputs.some(({ isTensor, shape }) => !isTensor || countOf(shape) > LARGEST_FEED)) return;
  const feeds = Object.fromEntries(inputs.map((input) => [input.name, inventTensor(input)]));
  await session.run(feeds, { signal: AbortSignal.timeout(5000) });
}

function judge(error: Error): void {
  const isRefusal = error instanceof SanderlingError && !/INTERNAL|STOPPED/.test(error.code);
  if (!isRefusal && error.name !== 'TimeoutError') findings.push(String(error.stack));
}

env.webgpu.device = await watchedDevice();
const waiting = folders.flatMap((folder) => readdirSync(folder).map((it) => `${folder}/${it}`));
const deadline = performance.now() + Number(seconds) * 1000;
let models = 0;
for (; waiting.length > 0 && performance.now() < deadline; models++) {
  const [path] = waiting.splice(random.integer(0, waiting.length - 1), 1);
  const model = readFileSync(path);
  writeFileSync(lastInput, model);
  const session = await InferenceSession.create(model, OPTIONS).catch(judge);
  if (session) await runOnce(session).catch(judge);
  await session?.release();
  for (const finding of findings.splice(0)) {
    console.error(`${path}: ${finding}`);
    process.exitCode = 1;
  }
}
assert.ok(shaders > 0);
console.log(`${models} models made ${shaders} shaders`);
