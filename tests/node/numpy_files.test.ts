// The command line on files that NumPy itself has saved.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

import { decodeNpy } from '../../js/formats/npy.js';
import { locate, ROOT } from '../../tools/locate.js';
import { temporaryFolder } from './support/checks.js';
import { sanderling } from './support/command_line.js';
import { hungryModel, identityModel } from './support/models.js';

test('files as NumPy saves them', async (t) => {
  const folder = temporaryFolder(t);
  const path = (name: string) => join(folder, name);
  execFileSync(locate('onnxruntime-python'), [`${ROOT}tests/node/numpy_files.py`, folder]);
  const run = (model: string | Uint8Array, input: string, ...options: string[]) => {
    writeFileSync(path('model'), typeof model === 'string' ? identityModel(model) : model);
    return sanderling('run', path('model'), '--input', input, '--json', ...options);
  };
  const valuesIn = ({ stdout }: { stdout: string }) => JSON.parse(stdout).outputs.y.data;
  const errorIn = ({ stdout }: { stdout: string }) => JSON.parse(stdout).error.message;
  const counting = Array.from({ length: 24 }, (_, index) => index);

  await t.test('are read in any order and of any width', () => {
    for (const file of ['fortran.npy', 'big_endian.npy', 'a=b.npy', 'only.npz', 'named.npz']) {
      const outcome = run('float32[2,3,4]', path(file));
      assert.deepEqual(valuesIn(outcome), counting, file);
      assert.equal(
        /"x" was converted from \w+ to float32/.test(outcome.stderr),
        file !== 'fortran.npy',
      );
    }
    assert.deepEqual(valuesIn(run('int64[2,3,4]', `x=${path('a=b.npy')}`)), counting.map(String));
    assert.deepEqual(valuesIn(run(hungryModel(), path('pair.npz'))), [2]);
  });

  await t.test('may hold strings', () => {
    assert.deepEqual(valuesIn(run('string[2,2]', path('words.npy'))), ['a', '', 'ünï😀', 'd e']);
    assert.deepEqual(valuesIn(run('string[2]', path('bytes.npy'))), ['ab', 'é']);
    assert.match(errorIn(run('string[1]', path('objects.npy'))), /astype\(str\)/);
  });

  await t.test('round to float16 as NumPy does', () => {
    run('float16[n]', path('doubles.npy'), '--output', path('out'));
    const read = (name: string) => decodeNpy(readFileSync(path(name)));
    assert.deepEqual(read('out/output_0.npy'), read('halves.npy'));
  });

  await t.test('are refused where a value would change, or the file is not clear', () => {
    assert.match(errorIn(run('int64[n]', path('fraction.npy'))), /int64, .* its element 2\.5/);
    assert.match(errorIn(run('float64[n]', path('vast.npy'))), /its element 9007199254740993/);
    assert.match(errorIn(run('int32[n]', path('vast.npy'))), /wants int32/);
    assert.match(errorIn(run('int64[2,3,4]', path('strangers.npz'))), /arrays "a", "b"/);
    writeFileSync(path('cut.npz'), readFileSync(path('named.npz')).subarray(0, 99));
    assert.match(errorIn(run('int64[2,3,4]', path('cut.npz'))), /archive is cut short/);
  });
});
