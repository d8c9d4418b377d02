// Apart from `npm test`, since installing from git builds the release from the last commit.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';

import { ROOT } from '../../tools/locate.js';
import { App, MODEL_SUM } from './support/app.js';

test('a model runs after an install from git', async (t) => {
  const app = await App.create();
  t.after(() => app.remove());
  const commit = await app.shell('git -C "$1" rev-parse HEAD', ROOT);
  await app.shell(
    'npm install --no-audit "$1"',
    `git+${pathToFileURL(ROOT.slice(0, -1))}#${commit}`,
  );
  const outcome = JSON.parse(await app.shell('node in_node.cjs import 2'));
  assert.deepEqual(outcome, { sum: MODEL_SUM, threaded: true, worker: true });
});
