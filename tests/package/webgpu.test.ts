// The GPU in Chromium, on SwiftShader: how its driver reaches each place where a script runs.
import assert from 'node:assert/strict';
import { after, before, test, type TestContext } from 'node:test';

import type { Browser } from 'playwright-core';

import { launchChromium } from '../../tools/web/browsers.js';
import { serveFolders } from '../../tools/web/static_server.js';
import { floats, scaleModel } from '../node/support/models.js';
import { App, example, exampleHeaders, MODEL_SUM } from './support/app.js';
import { file, Site, status, type Route } from './support/site.js';
import { VISITORS, type Visitor } from './support/visitors.js';

const DRIVER = '/sanderling-part-webgpu.js';
const GPU = { executionProviders: ['webgpu'] };
const isolation = await exampleHeaders('isolation');
const policy = await exampleHeaders('policy');

let app: App;
let browser: Browser;
let visitor: Visitor;

before(async () => {
  app = await App.withTarball();
  await app.shell('cp unbundled/* probe.js public');
  await app.shell(await example('deployment', 'self-hosting'));
  await app.write('public/service-worker.js', await example('deployment', 'service-worker.js'));
  browser = await launchChromium({ webgpu: true });
  visitor = await VISITORS.chromium();
});
after(() => Promise.all([browser?.close(), visitor?.close(), app?.remove()]));

async function serve(t: TestContext, folder: string, headers: Record<string, string>) {
  const server = await serveFolders({ '/': app.path(folder) }, { headers });
  t.after(server.close);
  return server.url;
}

async function openSite(t: TestContext): Promise<Site> {
  const site = await Site.open(t, app, browser);
  site.routes.set('/model.onnx', file(scaleModel(floats(2))));
  return site;
}

// With threads, the engine's memory is shared.
const PLACES = {
  'gpu-page': { threaded: true, worker: true },
  'gpu-main-thread': { threaded: false, worker: false },
  'gpu-service-worker': { threaded: false, worker: false },
};

for (const [place, engine] of Object.entries(PLACES)) {
  test(`${place} on an isolated site, under a strict policy`, async (t) => {
    const url = await serve(t, 'public', { ...isolation, ...policy });
    assert.deepEqual(await visitor.visit(`${url}/?${place}`), { sum: MODEL_SUM, ...engine });
  });
}

test('the driver comes from a CDN, to a worker that was started from a blob', async (t) => {
  const cdn = await serve(t, 'node_modules', await exampleHeaders('cdn'));
  const page = (await example('deployment', 'classic.html'))
    .replace('https://cdn.example', cdn)
    .replace('// …', `probe(sanderling, 'model.onnx', ${JSON.stringify(GPU)}).then(report);`);
  await app.write('public/cdn.html', `<script src="probe.js"></script>${page}`);
  const outcome = await visitor.visit(`${await serve(t, 'public', {})}/cdn.html`);
  assert.deepEqual(outcome, { sum: MODEL_SUM, threaded: false, worker: true });
});

test('the driver is fetched only for a session that gets the GPU', async (t) => {
  const site = await openSite(t);
  const fetches = () => site.requests.filter((line) => line.endsWith(DRIVER)).length;
  assert.equal(await site.run(), 2);
  assert.equal(await site.run({ executionProviders: ['webgpu', 'wasm'] }), 2);
  assert.equal(fetches(), 0);
  assert.equal(await site.run(GPU), 2);
  assert.equal(fetches(), 1);
});

test('a missing driver says what to change, and is not remembered', async (t) => {
  const site = await openSite(t);
  const sound = site.routes.get(DRIVER) as Route;
  site.routes.set(DRIVER, status(404));
  const options = { ...GPU, worker: false };
  assert.match(
    String(await site.run(options)),
    /^ENGINE_UNAVAILABLE: .*part-webgpu\.js.*assetsUrl/,
  );
  site.routes.set(DRIVER, sound);
  assert.equal(await site.run(options), 2);
});

test('outputs stay on the GPU, and a lost device is replaced', async (t) => {
  const { page } = await openSite(t);
  const options = { ...GPU, worker: false, preferredOutputLocation: 'gpu-buffer' };
  const outcome = await page.evaluate(`(async () => {
    const { env, InferenceSession, Tensor } = await import('/sanderling.js');
    const options = ${JSON.stringify(options)};
    const twice = async (session) => {
      const { y } = await session.run({ x: new Tensor('float32', [3]) });
      const x = Tensor.fromGpuBuffer(y.gpuBuffer, { dims: y.dims });
      return (await (await session.run({ x })).y.getData())[0];
    };
    const session = await InferenceSession.create('/model.onnx', options);
    const before = await twice(session);
    env.webgpu.device.destroy();
    const lost = await twice(session).catch((error) => error.code);
    return [before, lost, await twice(await InferenceSession.create('/model.onnx', options))];
  })()`);
  assert.deepEqual(outcome, [12, 'ENGINE_STOPPED', 12]);
});
