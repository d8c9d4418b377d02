// Runs whole models through `sanderling test`.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { basename } from 'node:path';
import { test } from 'node:test';

import { ROOT } from '../../tools/locate.js';
import { MODEL_FOLDERS } from '../model_folders.js';

for (const folder of MODEL_FOLDERS) {
  test(`${basename(folder)} gives its outputs`, () => {
    const command = [`${ROOT}dist/cli.js`, 'test', folder];
    const { stdout, stderr } = spawnSync(process.execPath, command, { encoding: 'utf8' });
    assert.equal(stdout + stderr, '1 passed, 0 failed\n');
  });
}
