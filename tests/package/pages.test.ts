// Pages that forbid something, and what only a page has: globals and pictures.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { after, before, test, type TestContext } from 'node:test';

import type { Browser } from 'playwright-core';

import { launchChromium, launchWithExtension } from '../../tools/web/browsers.js';
import { serveFolders } from '../../tools/web/static_server.js';
import { scaleModel } from '../node/support/models.js';
import { App, exampleHeaders, MODEL_SUM } from './support/app.js';
import { file, Site } from './support/site.js';

const SCRIPT = { 'Content-Type': 'text/javascript' };
const isolation = await exampleHeaders('isolation');

let app: App;
let browser: Browser;

before(async () => ([app, browser] = await Promise.all([App.withTarball(), launchChromium()])));
after(() => Promise.all([app.remove(), browser.close()]));

async function open(t: TestContext, headers = {}): Promise<Site> {
  const site = await Site.open(t, app, browser, headers);
  site.routes.set('/model.onnx', file(scaleModel()));
  return site;
}

/** The value of `expression`, in which the package is `ort`. */
function evaluate(site: Site, expression: string): Promise<unknown> {
  return site.page.evaluate(`import('/sanderling.js').then(async (ort) => ${expression})`);
}

const ENGINE = "(await ort.InferenceSession.create(await fetch('/model.onnx'))).engine";
const PLACE = `(({ threads, worker }) => ({ threads, worker }))(${ENGINE})`;

for (const rule of ["worker-src 'none'", "require-trusted-types-for 'script'"]) {
  test(`under ${rule}, sessions run in place unless they ask for a worker`, async (t) => {
    const site = await open(t, { ...isolation, 'Content-Security-Policy': rule });
    assert.deepEqual(await Promise.all([site.run(), site.run()]), [2, 2]);
    assert.deepEqual(await evaluate(site, PLACE), { threads: 1, worker: false });
    assert.equal(site.warnings.length, 1);
    assert.match(site.warnings[0], /in place.*Content-Security-Policy/);
    const outcome = String(await site.run({ worker: true }));
    assert.match(outcome, /^ENGINE_UNAVAILABLE: .*Content-Security-Policy/);
  });
}

test("under Trusted Types, the app's own worker runs without threads", async (t) => {
  const rule = { 'Content-Security-Policy': "require-trusted-types-for 'script'" };
  const site = await open(t, isolation);
  const script = `import * as ort from '/sanderling.js';
    ort.env.wasm.numThreads = 2;
    try { postMessage(${PLACE}); } catch (error) { postMessage(String(error)); }`;
  site.routes.set('/own.js', file(script, { ...SCRIPT, ...rule }));
  const reply = `new Promise((resolve) => {
    new Worker('/own.js', { type: 'module' }).onmessage = ({ data }) => resolve(data);
  })`;
  assert.deepEqual(await site.page.evaluate(reply), { threads: 1, worker: false });
});

test('where shared memory is refused at every size, the worker runs without threads', async (t) => {
  const site = await open(t, isolation);
  const refusal = `WebAssembly.Memory = new Proxy(WebAssembly.Memory, {
    construct(Memory, [limits]) {
      if (limits.shared) throw new RangeError('Out of memory');
      return new Memory(limits);
    },
  });`;
  const worker = readFileSync(app.path('node_modules/sanderling/dist/sanderling-worker.js'));
  site.routes.set('/sanderling-worker.js', file(refusal + worker, SCRIPT));
  await evaluate(site, 'ort.env.wasm.numThreads = 2');
  assert.equal(await site.run(), 2);
  assert.deepEqual(await evaluate(site, PLACE), { threads: 1, worker: true });
  assert.equal(site.warnings.length, 1);
  assert.match(site.warnings[0], /one thread.*shared memory/);
});

test('a content script runs, or names the policy', { timeout: 120_000 }, async (t) => {
  await app.shell('cp node_modules/sanderling/dist/sanderling[-.]* probe.js public/* extension');
  const context = await launchWithExtension(app.path('extension'));
  t.after(() => context.close());
  const page = await context.newPage();
  async function visit(policy: string, query = '') {
    const headers = { 'Content-Security-Policy': policy };
    const server = await serveFolders({ '/': app.folder }, { headers });
    t.after(server.close);
    await page.goto(`${server.url}/${query}`);
    while (!(await page.title())) await page.waitForTimeout(50);
    return JSON.parse(await page.title());
  }
  const strict = "default-src 'none'";
  assert.match((await visit(strict)).error, /wasm-unsafe-eval.*Content-Security-Policy/);
  const withWasm = `${strict}; script-src 'wasm-unsafe-eval'`;
  assert.deepEqual(await visit(withWasm), { sum: MODEL_SUM, threaded: false, worker: false });
  assert.match((await visit(withWasm, '?worker')).error, /Content-Security-Policy's worker-src/);
});

test('the classic script is also ort, where that name is free', async (t) => {
  const { page } = await open(t);
  await page.addScriptTag({ url: '/sanderling.global.js' });
  assert.equal(await page.evaluate('ort === sanderling'), true);
  await page.evaluate("ort = 'taken'");
  await page.addScriptTag({ url: '/sanderling.global.js' });
  assert.equal(await page.evaluate('ort'), 'taken');
});

test('a picture goes from a canvas to a tensor and back', async (t) => {
  const result = await evaluate(
    await open(t),
    `{
    const canvas = new OffscreenCanvas(8, 8);
    const context = canvas.getContext('2d');
    context.fillStyle = 'rgb(255 51 0)';
    context.fillRect(0, 0, 8, 8);
    const url = URL.createObjectURL(await canvas.convertToBlob());
    const norm = { bias: -127.5, mean: 127.5 };
    const tensor = await ort.Tensor.fromImage(url, { resizedWidth: 2, resizedHeight: 1, norm });
    return [tensor.dims, tensor.data[0], tensor.data[5], ...tensor.toImageData({ norm }).data];
  }`,
  );
  assert.deepEqual(result, [[1, 3, 1, 2], 1, -1, 255, 51, 0, 255, 255, 51, 0, 255]);
});

test("an SVG's URL becomes a tensor, and that a data URL", async (t) => {
  const site = await open(t);
  const svg = `<svg xmlns="http://www.w3.org/2000/svg" width="2" height="1">
    <rect width="1" height="1" fill="#f30" /><rect x="1" width="1" height="1" fill="#00f" />
  </svg>`;
  site.routes.set('/flag.svg', file(svg, { 'Content-Type': 'image/svg+xml' }));
  const result = await evaluate(
    site,
    `{
    const url = (await ort.Tensor.fromImage('/flag.svg')).toDataURL();
    const { dims, data } = await ort.Tensor.fromImage(url, { dataType: 'uint8' });
    return [url.slice(0, 14), dims, ...data];
  }`,
  );
  assert.deepEqual(result, ['data:image/png', [1, 3, 1, 2], 255, 0, 51, 0, 0, 255]);
});
