// A page of each framework imports the package, under its development server and once built.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { after, before, describe, test, type TestContext } from 'node:test';
import { setTimeout } from 'node:timers/promises';

import { ROOT } from '../../../tools/locate.js';
import { serveFolders } from '../../../tools/web/static_server.js';
import { App, example, MODEL_SUM } from '../support/app.js';
import { VISITORS, type Visitor } from '../support/visitors.js';

const HERE = `${ROOT}tests/package/frameworks`;
const TIME_LIMIT = { timeout: 900_000 };

/** A build gives a folder of static files, or has a command that serves it. */
const FRAMEWORKS = {
  next: {
    develop: 'next dev --hostname 127.0.0.1',
    build: 'next build',
    built: { command: 'next start --hostname 127.0.0.1' },
  },
  nuxt: {
    develop: 'nuxt dev --host 127.0.0.1',
    build: 'nuxt generate',
    built: { folder: '.output/public' },
  },
  sveltekit: {
    develop: 'vite dev --host 127.0.0.1',
    build: 'vite build',
    built: { folder: 'build' },
  },
  angular: {
    develop: 'ng serve --host 127.0.0.1',
    build: 'ng build',
    built: { folder: 'out/browser' },
  },
};

Object.assign(process.env, {
  NEXT_TELEMETRY_DISABLED: '1',
  NODE_OPTIONS: `--require ${JSON.stringify(`${HERE}/offline.cjs`)}`,
});

let visitor: Visitor;

before(async () => (visitor = await VISITORS.chromium()));
after(() => visitor.close());

async function serveByCommand(t: TestContext, app: App, command: string): Promise<string> {
  const spare = await serveFolders({});
  await spare.close();
  const args = ['--no', '--', ...command.split(' '), '--port', new URL(spare.url).port];
  // It gets a process group, which ends its children with it.
  const server = spawn('npx', args, {
    cwd: app.folder,
    detached: true,
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  // The pipe closes only with the last child, which may write to the folder as it ends.
  server.stderr.pipe(process.stderr);
  const closed = once(server, 'close');
  t.after(() => server.exitCode === null && process.kill(-Number(server.pid)) && closed);
  while (!(await fetch(spare.url).catch(() => undefined))?.ok) {
    assert.equal(server.exitCode, null, `${command} has ended`);
    await setTimeout(500, undefined, { signal: t.signal });
  }
  return spare.url;
}

async function serveFolder(t: TestContext, folder: string): Promise<string> {
  const server = await serveFolders({ '/': folder });
  t.after(server.close);
  return server.url;
}

async function expectRuns(site: string): Promise<void> {
  // The GPU's driver is a further file that the framework must bring along.
  for (const query of ['', '?webgpu']) {
    const expected = { sum: MODEL_SUM, threaded: false, worker: true };
    assert.deepEqual(await visitor.visit(`${site}/${query}`), expected, query);
  }
}

/** Angular copies no file that a dependency refers to, so the manual has it told. */
async function followManual(app: App): Promise<void> {
  const workspace = JSON.parse(await app.shell('cat angular.json'));
  const assets = JSON.parse(await example('deployment', 'angular.json'));
  workspace.projects.app.architect.build.options.assets.push(assets);
  await app.write('angular.json', JSON.stringify(workspace));
  const setting = await example('deployment', 'angular.js');
  await app.write('src/main.ts', `${setting}${await app.shell('cat src/main.ts')}`);
}

for (const [name, { develop, build, built }] of Object.entries(FRAMEWORKS)) {
  describe(name, () => {
    let app: App;
    before(async () => {
      app = await App.withTarball({ frameworks: true });
      await app.shell('rm *.html; cp -R "$1"/. .', `${HERE}/${name}`);
      if (name === 'angular') await followManual(app);
    });
    after(() => app.remove());

    test(develop, TIME_LIMIT, async (t) => expectRuns(await serveByCommand(t, app, develop)));

    test(build, TIME_LIMIT, async (t) => {
      await app.shell(`npx --no -- ${build}`);
      await expectRuns(
        await ('command' in built
          ? serveByCommand(t, app, built.command)
          : serveFolder(t, app.path(built.folder))),
      );
    });
  });
}

test("Vite 7's development server, with its cache where Nuxt 3 has it", TIME_LIMIT, async (t) => {
  const app = await App.withTarball();
  await app.shell('npm install --no-audit --ignore-scripts vite@7.3.8; rm alias.html');
  await app.write(
    'vite.config.js',
    "export default { cacheDir: 'node_modules/.cache/vite/client' };",
  );
  const site = await serveByCommand(t, app, 'vite dev --host 127.0.0.1');
  t.after(() => app.remove());
  await expectRuns(site);
});
