import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { after, before, test } from 'node:test';

import { ROOT } from '../../tools/locate.js';
import { App } from './support/app.js';

let app: App;

before(async () => (app = await App.withTarball({ thirdParties: true })));
after(() => app.remove());

test('publint has nothing to say', async () => {
  assert.match(await app.shell('npx --no -- publint --strict sanderling.tgz'), /All good/);
});

test('the types resolve in every kind of project', async () => {
  assert.match(await app.shell('npx --no -- attw sanderling.tgz'), /No problems found/);
});

test('no file names a folder of the machine that built it', () => {
  const folders = [ROOT, process.env.SANDERLING_CACHE ?? join(homedir(), '.cache')];
  const files = readdirSync(app.path('node_modules/sanderling'), {
    recursive: true,
    withFileTypes: true,
  })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name));
  assert.ok(files.some((file) => file.endsWith('.wasm')));
  const namesFolder = (file: string) => folders.some((it) => readFileSync(file).includes(it));
  assert.deepEqual(files.filter(namesFolder), []);
});

test('installing it runs no script and brings no other package', async (t) => {
  const bare = await App.create();
  t.after(() => bare.remove());
  const flags =
    '--offline --no-audit --ignore-scripts=false --foreground-scripts --loglevel notice';
  const output = await bare.shell(`npm install ${flags} "$1"`, app.path('sanderling.tgz'));
  assert.match(output, /^added 1 package/);
  const { packages } = JSON.parse(await bare.shell('cat package-lock.json'));
  assert.equal(packages['node_modules/sanderling'].hasInstallScript, undefined);
});
