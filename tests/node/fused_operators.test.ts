import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { test } from 'node:test';

import { locate, ROOT } from '../../tools/locate.js';

test("onnxruntime's fused operators give what it gives", (context) => {
  const folder = mkdtempSync(`${tmpdir()}/sanderling-`);
  context.after(() => rmSync(folder, { recursive: true }));
  const writer = [`${ROOT}tests/node/fused_operators.py`, folder];
  assert.equal(spawnSync(locate('onnxruntime-python'), writer, { stdio: 'inherit' }).status, 0);
  for (const level of ['disabled', 'all']) {
    const command = [`${ROOT}dist/cli.js`, 'test', folder, '--level', level];
    const { stdout, stderr } = spawnSync(process.execPath, command, { encoding: 'utf8' });
    assert.equal(stdout + stderr, `${readdirSync(folder).length} passed, 0 failed\n`);
  }
});
