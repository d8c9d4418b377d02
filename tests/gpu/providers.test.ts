// Which provider a session gets. The only adapter here is software.
import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test, type TestContext } from 'node:test';

import { env, InferenceSession } from 'sanderling';
import { fails, open, temporaryFolder, valuesOf } from '../node/support/checks.js';
import { sanderling } from '../node/support/command_line.js';
import { gpu, GPU_MODES, IN_PLACE, IN_WORKER } from './support/devices.js';
import { MIXED_FEEDS, mixedModel, rows, swapModel, useDevice } from './support/devices.js';

async function providerFor(t: TestContext, executionProviders: string[]): Promise<string> {
  const session = await open(t, swapModel(), { executionProviders, worker: false });
  assert.deepEqual(valuesOf((await session.run({ x: rows(1, 2) })).y), [4, 2]);
  return session.engine.provider;
}

/** Has the adapter claim to be hardware. */
function disguiseAdapter(t: TestContext): void {
  const request = gpu.requestAdapter.bind(gpu);
  const disguised = async () =>
    Object.defineProperty(await request(), 'info', { value: { isFallbackAdapter: false } });
  t.mock.method(navigator.gpu, 'requestAdapter', disguised);
}

// It comes first, since a session in place would give the setting a device.
test('the device cannot be read from a worker, nor given to one', async (t) => {
  assert.equal(env.webgpu.device, undefined);
  await open(t, swapModel(), IN_WORKER);
  await fails(() => env.webgpu.device, 'INVALID_INPUT', /pass worker: false/);
  assert.ok(!('device' in { ...env.webgpu }));
  await useDevice(t);
  await fails(() => open(t, swapModel(), IN_WORKER), 'INVALID_INPUT', /pass worker: false/);
  await fails(() => (env.webgpu.device = {} as never), 'INVALID_INPUT', /not a GPUDevice/);
});

test('sessions in place share one device, which env.webgpu.device gives', async (t) => {
  await open(t, swapModel(), IN_PLACE);
  const { device } = env.webgpu;
  assert.ok(device instanceof GPUDevice);
  await open(t, swapModel(), IN_PLACE);
  assert.equal(env.webgpu.device, device);
});

const CHOICES: [providers: string[], onSoftware: string, onHardware: string, warnings: number][] = [
  [[], 'wasm', 'wasm', 0],
  [['cpu'], 'wasm', 'wasm', 0],
  [['wasm', 'webgpu'], 'wasm', 'wasm', 0],
  [['webgpu'], 'webgpu', 'webgpu', 0],
  [['cuda', 'webgpu'], 'webgpu', 'webgpu', 0],
  [['webgpu', 'wasm'], 'wasm', 'webgpu', 0],
  [['webgl'], 'wasm', 'webgpu', 1],
  [['webnn', 'webgl'], 'wasm', 'webgpu', 1],
];

for (const [providers, onSoftware, onHardware, warnings] of CHOICES) {
  test(`[${providers}] gives ${onSoftware} on software, ${onHardware} on hardware`, async (t) => {
    const warn = t.mock.method(console, 'warn', () => undefined);
    assert.equal(await providerFor(t, providers), onSoftware);
    assert.equal(warn.mock.callCount(), warnings);
    disguiseAdapter(t);
    assert.equal(await providerFor(t, providers), onHardware);
  });
}

test("the app's own device is used, though it is software", async (t) => {
  const device = await useDevice(t);
  assert.equal(await providerFor(t, ['webgpu', 'wasm']), 'webgpu');
  assert.equal(env.webgpu.device, device);
});

test('without an adapter, a session falls back or says why it cannot', async (t) => {
  const request = t.mock.method(navigator.gpu, 'requestAdapter', async () => null);
  env.webgpu.powerPreference = 'low-power';
  t.after(() => delete env.webgpu.powerPreference);
  await fails(() => providerFor(t, ['webgpu']), 'UNSUPPORTED', /finds no adapter.*Add "wasm"/);
  assert.equal(await providerFor(t, ['webgpu', 'wasm']), 'wasm');
  assert.equal(request.mock.calls[0].arguments[0]?.powerPreference, 'low-power');
});

test('a session that has fallen back gives its outputs on the CPU', async (t) => {
  const options = { executionProviders: ['webgpu', 'wasm'], preferredOutputLocation: 'gpu-buffer' };
  const session = await open(t, swapModel(), options);
  assert.equal(session.engine.adapter, undefined);
  assert.equal((await session.run({ x: rows(1, 2) })).y.location, 'cpu');
});

for (const [mode, options] of GPU_MODES) {
  describe(mode, () => {
    test('a session tells its adapter', async (t) => {
      const executionProviders = [{ name: 'webgpu', preferredLayout: 'NHWC' }];
      const { engine } = await open(t, swapModel(), { ...options, executionProviders });
      assert.deepEqual([engine.provider, engine.worker], ['webgpu', options.worker]);
      assert.deepEqual([engine.adapter?.vendor, engine.adapter?.isFallbackAdapter], ['mesa', true]);
    });

    test('explain and profile tell where each node runs, and why', async (t) => {
      const session = await open(t, mixedModel(), options);
      const profile = await session.profile(MIXED_FEEDS);
      for (const { nodes } of [await session.explain(), profile]) {
        assert.equal(nodes.find(({ name }) => name === 'y')?.provider, 'webgpu');
        const determinant = nodes.find(({ op }) => op.startsWith('Det'));
        assert.equal(determinant?.provider, 'wasm');
        assert.match(determinant?.reason ?? '', /\w+/);
      }
      assert.ok(profile.nodes.every(({ milliseconds }) => milliseconds >= 0));
    });
  });
}

test('a device without timestamps is profiled too', async (t) => {
  assert.ok(!(await useDevice(t)).features.has('timestamp-query'));
  const session = await open(t, swapModel(), IN_PLACE);
  const { nodes } = await session.profile({ x: rows(1, 2) });
  assert.ok(nodes.some(({ provider, milliseconds }) => provider === 'webgpu' && milliseconds > 0));
});

test('the nodes of a session on the CPU say so', async (t) => {
  const { nodes } = await (await open(t, swapModel())).explain();
  assert.deepEqual(new Set(nodes.map(({ provider }) => provider)), new Set(['wasm']));
});

test('a load tells its progress, and hears its signal', async (t) => {
  const model = swapModel();
  const seen: number[] = [];
  await open(t, model, { ...IN_WORKER, onProgress: ({ loaded }) => seen.push(loaded) });
  assert.equal(seen.at(-1), model.length);
  const controller = new AbortController();
  const options = { ...IN_WORKER, signal: controller.signal, onProgress: () => controller.abort() };
  await assert.rejects(InferenceSession.create(model, options), { name: 'AbortError' });
});

test('the command line takes --provider', (t) => {
  const path = join(temporaryFolder(t), 'model.onnx');
  writeFileSync(path, mixedModel());
  const inspected = sanderling('inspect', path, '--provider', 'webgpu');
  assert.match(inspected.stdout, /nodes on the GPU\n.*On the CPU.*\nDet/s);
  writeFileSync(path, swapModel());
  const timed = sanderling('bench', path, '--provider', 'webgpu', '--runs', '1');
  assert.match(timed.stdout, /WebGPU on llvmpipe.*software/);
  assert.deepEqual([inspected.status, timed.status], [0, 0]);
  assert.equal(sanderling('run', path, '--provider', 'cuda').status, 2);
});
