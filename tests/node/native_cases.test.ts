// Runs the cases that scripts write with native onnxruntime.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { test } from 'node:test';

import { locate, ROOT } from '../../tools/locate.js';
import { temporaryFolder } from './support/checks.js';

const SCRIPTS = ['fused_operators', 'ort_files', 'quantized_operators', 'quantized_networks'];

for (const script of SCRIPTS) {
  test(`the cases of ${script}.py give what onnxruntime gives`, (context) => {
    const folder = temporaryFolder(context);
    const writer = ['-B', `${ROOT}tests/node/${script}.py`, folder];
    assert.equal(spawnSync(locate('onnxruntime-python'), writer, { stdio: 'inherit' }).status, 0);
    for (const level of ['disabled', 'all']) {
      const command = [`${ROOT}dist/cli.js`, 'test', folder, '--level', level];
      const { stdout, stderr } = spawnSync(process.execPath, command, { encoding: 'utf8' });
      assert.equal(stdout + stderr, `${readdirSync(folder).length} passed, 0 failed\n`);
    }
  });
}
