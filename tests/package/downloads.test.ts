// What a page downloads: when a server or a browser lets it down, and through the model cache.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { after, before, describe, test, type TestContext } from 'node:test';
import { brotliCompressSync } from 'node:zlib';

import type { Browser } from 'playwright-core';

import { bytesOf } from '../../js/element_types.js';
import { launchChromium } from '../../tools/web/browsers.js';
import { serveFolders } from '../../tools/web/static_server.js';
import { floats, scaleModel } from '../node/support/models.js';
import { App, exampleHeaders } from './support/app.js';
import { cutShort, file, hangUp, Site, status, WEB_PAGE, type Route } from './support/site.js';

const MOST_BYTES = 600_000;
const MODEL = '/model.onnx';
const WASM = '/sanderling-relaxed-single.wasm';
const WORKER = '/sanderling-worker.js';
const ENTRY = `sanderling-models-v1 ${MODEL}`;
const CACHE = { cache: true };

let app: App;
let browser: Browser;

before(async () => ([app, browser] = await Promise.all([App.withTarball(), launchChromium()])));
after(() => Promise.all([app.remove(), browser.close()]));

function packageFile(path: string): Buffer {
  return readFileSync(app.path(`node_modules/sanderling/dist${path}`));
}

/** At the top quality, as static files are compressed. */
function compressedSize(path: string): number {
  return brotliCompressSync(packageFile(path)).length;
}

function version(factor: number, validator = 'ETag'): Route {
  return file(scaleModel(floats(factor)), { [validator]: `"${factor}"` });
}

function downloads(site: Site): number {
  return site.requests.filter((line) => line === `GET ${MODEL}`).length;
}

async function open(t: TestContext, headers = {}): Promise<Site> {
  const site = await Site.open(t, app, browser, headers);
  site.routes.set(MODEL, version(2));
  return site;
}

for (const isolated of [false, true]) {
  test(`${isolated ? 'an isolated' : 'a plain'} page downloads one wasm, and little`, async (t) => {
    const site = await open(t, isolated ? await exampleHeaders('isolation') : {});
    assert.deepEqual(await Promise.all([site.run(), site.run()]), [2, 2]);
    const paths = site.requests.map((line) => line.slice(4)).filter((p) => /sanderling/.test(p));
    assert.equal(paths.filter((path) => path.endsWith('.wasm')).length, 1);
    assert.ok(!paths.some((path) => path.includes('-part-')));
    const sizes = [...new Set(paths)].map(compressedSize);
    const total = sizes.reduce((sum, size) => sum + size);
    t.diagnostic(`${sizes.join(' + ')} = ${total} bytes with brotli`);
    assert.ok(total <= MOST_BYTES, `${total} bytes`);
  });
}

describe('a fault says what to change, caches nothing, and is not remembered', () => {
  const wasmType = { 'Content-Type': 'application/wasm' };
  const asText = (path: string) => file(packageFile(path), { 'Content-Type': 'text/plain' });
  const faults: [name: string, path: string, route: () => Route, message: RegExp][] = [
    ['a missing model', MODEL, () => status(404), /^READ_FAILED: .*model\.onnx.*404.*URL/],
    ['a page as the model', MODEL, () => WEB_PAGE, /^NOT_A_MODEL: .*HTML.*model\.onnx/],
    ['half a model', MODEL, () => cutShort(scaleModel()), /^READ_FAILED: .*cut short.*again/],
    ['a missing wasm', WASM, () => status(404), /^ENGINE_UNAVAILABLE: .*\.wasm.*404.*assetsUrl/],
    ['a page as the wasm', WASM, () => WEB_PAGE, /^ENGINE_UNAVAILABLE: .*HTML.*assetsUrl/],
    ['half a wasm', WASM, () => cutShort(packageFile(WASM), wasmType), /^ENGINE_UNAV.*whole/],
    ['a missing worker', WORKER, () => status(404), /^ENGINE_UNAVAILABLE: .*worker\.js.*assetsUrl/],
    ['a page as the worker', WORKER, () => WEB_PAGE, /^ENGINE_UNAVAILABLE: .*as JavaScript/],
    ['a worker as text', WORKER, () => asText(WORKER), /^ENGINE_UNAVAILABLE: .*as JavaScript/],
  ];
  for (const [name, path, route, message] of faults) {
    test(name, { timeout: 60_000 }, async (t) => {
      const site = await open(t, { 'X-Content-Type-Options': 'nosniff' });
      const sound = site.routes.get(path) as Route;
      site.routes.set(path, route());
      assert.match(String(await site.run({ ...CACHE, worker: true })), message);
      assert.deepEqual(await site.cached(), []);
      site.routes.set(path, sound);
      assert.equal(await site.run(CACHE), 2);
    });
  }
});

test('a wrong MIME type of the wasm or the model does no harm', async (t) => {
  const site = await open(t);
  site.routes.set(WASM, file(packageFile(WASM), { 'Content-Type': 'text/plain' }));
  site.routes.set(MODEL, file(scaleModel(), { 'Content-Type': 'text/html' }));
  assert.equal(await site.run(), 2);
});

describe('a download', () => {
  const create = (site: Site, options: string) =>
    site.page.evaluate(`import('/sanderling.js')
      .then(({ InferenceSession }) => InferenceSession.create('${MODEL}', ${options}))
      .then(() => 'loaded', String)`);

  test('is made by the worker, which reports its progress', async (t) => {
    const site = await open(t);
    assert.equal(await create(site, '{ onProgress: (now) => (globalThis.last = now) }'), 'loaded');
    const { length } = scaleModel(floats(2));
    assert.deepEqual(await site.page.evaluate('last'), { loaded: length, total: length });
    const entries = `performance.getEntriesByName(origin + '${MODEL}').length`;
    assert.equal(await site.page.evaluate(entries), 0);
  });

  test("goes through the page's own fetch, if the app has replaced it", async (t) => {
    const site = await open(t);
    site.routes.set('/other.onnx', version(5));
    await site.page.evaluate(`{
      const inner = fetch;
      fetch = (url, init) => inner(String(url).replace('model', 'other'), init);
    }`);
    assert.equal(await site.run(), 5);
  });

  test('works in a sandboxed page', async (t) => {
    const site = await open(t, {
      'Content-Security-Policy': 'sandbox allow-scripts',
      'Access-Control-Allow-Origin': '*',
    });
    assert.equal(await create(site, '{ worker: false }'), 'loaded');
  });

  test('is the one that the page has preloaded', async (t) => {
    const site = await open(t);
    const link = `<link rel="preload" href="${MODEL}" as="fetch" crossorigin>`;
    const header = { Link: `<${MODEL}>; rel=preload; as=fetch; crossorigin` };
    for (const [markup, headers] of [
      [link, {}],
      ['', header],
    ] as const) {
      site.routes.set('/', file(markup, { 'Content-Type': 'text/html', ...headers }));
      site.requests.length = 0;
      await Promise.all([
        site.page.waitForEvent('requestfinished', (it) => it.url().endsWith(MODEL)),
        site.page.reload(),
      ]);
      assert.deepEqual([await site.run(), downloads(site)], [2, 1]);
    }
  });

  test('has the page as its Referer, also with the package on a CDN', async (t) => {
    const site = await open(t);
    const headers = await exampleHeaders('cdn');
    const cdn = await serveFolders({ '/': app.path('node_modules/sanderling/dist') }, { headers });
    t.after(cdn.close);
    const referrers: unknown[] = [];
    site.routes.set(MODEL, (response) => {
      referrers.push(response.req.headers.referer);
      version(2)(response);
    });
    for (const script of ['/sanderling.js', `${cdn.url}/sanderling.js`]) {
      await site.page.evaluate(
        `import('${script}').then((it) => it.InferenceSession.create('${MODEL}'))`,
      );
    }
    assert.deepEqual(referrers, [site.page.url(), site.page.url()]);
  });

  const endings = {
    'an abort': `((controller) => ({
      signal: controller.signal,
      onProgress: () => controller.abort(new Error('enough')),
    }))(new AbortController())`,
    'a listener that throws': "{ onProgress() { throw new Error('enough'); } }",
  };
  for (const [name, options] of Object.entries(endings)) {
    test(`is hung up on by ${name}`, { timeout: 60_000 }, async (t) => {
      const site = await open(t);
      const hungUp = new Promise((resolve) =>
        site.routes.set(MODEL, (response) => {
          response.on('close', resolve);
          response.writeHead(200, { 'Content-Type': 'application/octet-stream' });
          response.write(scaleModel());
        }),
      );
      assert.equal(await create(site, options), 'Error: enough');
      await hungUp;
      site.routes.set(MODEL, version(3));
      assert.equal(await site.run(), 3);
    });
  }
});

test('a grown engine ends with its threads', { timeout: 120_000 }, async (t) => {
  const { page } = await open(t, await exampleHeaders('isolation'));
  const ends: Promise<unknown>[] = [];
  page.on('worker', (worker) => ends.push(new Promise((resolve) => worker.on('close', resolve))));
  const thread = page.waitForEvent('worker', { predicate: () => ends.length === 2, timeout: 0 });
  await page.evaluate(`(async () => {
    const { env, InferenceSession, Tensor } = await import('/sanderling.js');
    env.wasm.numThreads = 2;
    globalThis.session = await InferenceSession.create('${MODEL}');
    await session.run({ x: new Tensor(new Float32Array(5e6)) });
  })()`);
  await thread;
  await page.evaluate('session.release()');
  await Promise.all(ends);
});

// Chromium can no longer turn SIMD off, so the page plays an older browser.
for (const script of ['WebAssembly.validate = () => false', 'delete globalThis.WebAssembly']) {
  test(`a browser where ${script} is told which ones work`, async (t) => {
    const site = await open(t);
    await site.page.evaluate(`void (${script})`);
    assert.match(String(await site.run()), /^ENGINE_UNAVAILABLE: .*SIMD.*Safari 16\.4/);
  });
}

describe('the model cache', () => {
  for (const validator of ['ETag', 'Last-Modified']) {
    test(`downloads again only when ${validator} changes`, async (t) => {
      const site = await open(t);
      for (const [factor, expected] of [
        [2, 1],
        [2, 1],
        [3, 2],
        [3, 2],
      ]) {
        site.routes.set(MODEL, version(factor, validator));
        assert.deepEqual([await site.run(CACHE), downloads(site)], [factor, expected]);
      }
      assert.deepEqual(await site.cached(), [ENTRY]);
    });
  }

  // To a page, an answer without CORS headers is the same as a broken connection.
  const refusals = { 501: status(501), 403: status(403), 'a hang-up': hangUp };
  for (const [name, refusal] of Object.entries(refusals)) {
    test(`is used and renewed where HEAD gets ${name}`, async (t) => {
      const site = await open(t);
      // The second has the validator of the first, so its body must go unread.
      const relabelled = file(scaleModel(floats(9)), { ETag: '"2"' });
      const products = [];
      for (const get of [version(2), relabelled, version(3)]) {
        site.routes.set(MODEL, (response) =>
          (response.req.method === 'GET' ? get : refusal)(response),
        );
        products.push(await site.run(CACHE));
      }
      assert.deepEqual(products, [2, 2, 3]);
    });
  }

  test('serves a model when the server never answers', { timeout: 60_000 }, async (t) => {
    const site = await open(t);
    await site.run(CACHE);
    site.routes.set(MODEL, () => undefined);
    assert.equal(await site.run(CACHE), 2);
  });

  test('does not serve a model that the server has withdrawn', async (t) => {
    const site = await open(t);
    await site.run(CACHE);
    site.routes.set(MODEL, status(404));
    assert.match(String(await site.run(CACHE)), /^READ_FAILED: .*404/);
  });

  test('is used only when asked for', async (t) => {
    const site = await open(t);
    assert.deepEqual([await site.run(), await site.cached()], [2, []]);
  });

  test('serves a model and its external data when the server is gone', async (t) => {
    const site = await open(t);
    const external = { location: 'w.bin' };
    site.routes.set(MODEL, file(scaleModel({ type: 'float32', dims: [1], external })));
    site.routes.set('/w.bin', file(bytesOf(Float32Array.of(7))));
    assert.equal(await site.run(CACHE), 7);
    site.routes.set(MODEL, hangUp);
    site.routes.set('/w.bin', status(503));
    assert.equal(await site.run(CACHE), 7);
  });

  test('opens what the first release stored, with the server there or gone', async (t) => {
    const site = await open(t);
    const model = scaleModel({ type: 'float32', dims: [1], external: { location: 'w.bin' } });
    const entries = [
      { url: MODEL, body: [...model], validator: ['ETag', '"first"'] },
      {
        url: '/w.bin',
        body: [...bytesOf(Float32Array.of(7))],
        validator: ['Last-Modified', 'then'],
      },
    ];
    await site.page.evaluate(async (entries) => {
      const cache = await caches.open('sanderling-models-v1');
      for (const { url, body, validator } of entries) {
        const headers = { 'Content-Length': String(body.length), [validator[0]]: validator[1] };
        await cache.put(url, new Response(new Blob([Uint8Array.from(body)]), { headers }));
      }
    }, entries);
    for (const { url, validator } of entries) {
      site.routes.set(url, file('not what was stored', { [validator[0]]: validator[1] }));
    }
    assert.deepEqual([await site.run(CACHE), downloads(site)], [7, 0]);
    for (const { url } of entries) site.routes.set(url, hangUp);
    assert.equal(await site.run(CACHE), 7);
  });

  test('replaces an entry that is damaged', async (t) => {
    const site = await open(t);
    await site.page.evaluate(async (url) => {
      const cache = await caches.open('sanderling-models-v1');
      await cache.put(url, new Response('damaged', { headers: { ETag: '"2"' } }));
    }, MODEL);
    assert.deepEqual([await site.run(CACHE), await site.run(CACHE), downloads(site)], [2, 2, 1]);
  });

  const troubles = {
    missing: "Object.defineProperty(globalThis, 'caches', { value: undefined })",
    forbidden: "caches.open = () => Promise.reject(new DOMException('', 'SecurityError'))",
    full: "Cache.prototype.put = () => Promise.reject(new DOMException('', 'QuotaExceededError'))",
  };
  for (const [name, script] of Object.entries(troubles)) {
    test(`costs only a download when it is ${name}`, async (t) => {
      const site = await open(t);
      const worker = `${script};${packageFile(WORKER)}`;
      site.routes.set(WORKER, file(worker, { 'Content-Type': 'text/javascript' }));
      assert.deepEqual([await site.run(CACHE), await site.run(CACHE), downloads(site)], [2, 2, 2]);
    });
  }
});
