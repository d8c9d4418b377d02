// Each bundler builds app/main.js, and a page whose own worker imports the package.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { after, before, test } from 'node:test';

import { serveFolders } from '../../tools/web/static_server.js';
import { App, example, exampleHeaders, MODEL_SUM } from './support/app.js';
import { VISITORS, type Visitor } from './support/visitors.js';

const BASE = '/sub/path/';
const isolation = await exampleHeaders('isolation');

let app: App;
let visitor: Visitor;

before(async () => {
  app = await App.withTarball({ thirdParties: true });
  visitor = await VISITORS.chromium();
});
after(() => Promise.all([visitor?.close(), app?.remove()]));

async function expectRuns(site: string, pages: string[], threaded: boolean): Promise<void> {
  // The GPU's driver is a further file that the bundler must bring along.
  for (const page of pages.flatMap((it) => (it === 'index.html' ? [it, `${it}?webgpu`] : it))) {
    const expected = { sum: MODEL_SUM, threaded, worker: page !== 'worker.html' };
    assert.deepEqual(await visitor.visit(site + page), expected, page);
  }
}

/** Serves the folder `out` under a sub-path, without isolation and with it. */
async function expectBuildRuns(...pages: string[]): Promise<void> {
  await app.shell('cp public/model.onnx out');
  for (const isolated of [false, true]) {
    const server = await serveFolders({ [BASE]: app.path('out') }, { isolated });
    await expectRuns(server.url + BASE, pages, isolated).finally(server.close);
  }
}

async function expectViteServes(pages: string[], isolated: boolean): Promise<void> {
  const settings = {
    base: BASE,
    server: { host: '127.0.0.1', headers: isolated ? isolation : {} },
  };
  const vite = spawn(process.execPath, ['run_vite.js', 'serve', JSON.stringify(settings)], {
    cwd: app.folder,
    stdio: ['ignore', 'inherit', 'inherit', 'ipc'],
  });
  const exit = once(vite, 'exit');
  const [url] = await Promise.race([once(vite, 'message'), exit]);
  await expectRuns(url, pages, isolated).finally(() => vite.kill() && exit);
}

async function expectViteBuilds(...pages: string[]): Promise<void> {
  const settings = { base: BASE, build: { outDir: 'out', rollupOptions: { input: pages } } };
  await app.shell('node run_vite.js build "$1"', JSON.stringify(settings));
  await expectBuildRuns(...pages);
}

async function expectWebpackBuilds(pages: Record<string, string>, config = ''): Promise<void> {
  await app.shell('rm -rf out; node run_webpack.js "$1" "$2"', JSON.stringify(pages), config);
  await expectBuildRuns(...Object.keys(pages));
}

for (const isolated of [false, true]) {
  test(`Vite's development server, ${isolated ? 'with' : 'without'} threads`, () =>
    expectViteServes(['index.html', 'worker.html'], isolated));
}

test("Vite's production build", () => expectViteBuilds('index.html', 'worker.html'));

test('webpack', () =>
  expectWebpackBuilds({ 'index.html': './main.js', 'worker.html': './main_with_worker.js' }));

for (const [format, type] of Object.entries({ esm: 'module', iife: 'text/javascript' })) {
  test(`esbuild, as ${format}`, async () => {
    await app.shell('rm -rf out; npx esbuild main.js --bundle --outdir=out --format=$1', format);
    await app.shell(await example('deployment', 'esbuild'));
    await app.write('out/index.html', `<script type="${type}" src="main.js"></script>`);
    await expectBuildRuns('index.html');
  });
}

// With conditions of its own, it no longer asks for `module`.
test('esbuild, for a library that requires the package', async () => {
  const flags = '--bundle --format=esm --conditions=app --alias:onnxruntime-web=sanderling';
  await app.shell(`rm -rf out; npx esbuild alias.js --outdir=out ${flags}; cp alias.html out`);
  await app.shell(await example('deployment', 'esbuild'));
  await expectBuildRuns('alias.html');
});

test("Vite with the manual's alias", async (t) => {
  await app.write('vite.config.js', await example('migration', 'vite.config.js'));
  t.after(() => app.shell('rm vite.config.js'));
  await expectViteServes(['alias.html'], true);
  await expectViteBuilds('alias.html');
});

test("webpack with the manual's alias", async () => {
  await app.write('webpack.config.js', await example('migration', 'webpack.config.js'));
  await expectWebpackBuilds({ 'alias.html': './alias.js' }, './webpack.config.js');
});

test("a page that is rendered on the server may import it, as Vite's build does", async () => {
  await app.write('render.js', "import { Tensor } from 'sanderling'; console.log(Tensor.name);");
  await app.shell('npx vite build --ssr render.js --outDir out');
  assert.equal(await app.shell('node out/render.js'), 'Tensor');
});
