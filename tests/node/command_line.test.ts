import assert from 'node:assert/strict';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test, type TestContext } from 'node:test';

import { decodeNpy, encodeNpy } from '../../js/formats/npy.js';
import { decodeValue, encodeTensor } from '../../js/formats/onnx_values.js';
import { temporaryFolder } from './support/checks.js';
import { sanderling } from './support/command_line.js';
import { node, writeModel } from './support/model_writer.js';
import { floats, scaleModel } from './support/models.js';

/** Writes the files, and returns what gives the path of each. */
function folderWith(t: TestContext, files: Record<string, Uint8Array | string>) {
  const folder = temporaryFolder(t);
  const path = (name: string) => join(folder, name);
  for (const [name, contents] of Object.entries(files)) {
    mkdirSync(dirname(path(name)), { recursive: true });
    writeFileSync(path(name), contents);
  }
  return path;
}

test('every command has help, and a wrong command line exits with 2', () => {
  for (const command of ['inspect', 'run', 'bench', 'test']) {
    assert.match(sanderling(command, '--help').stdout, /^Usage: .*--json/s);
  }
  for (const args of [[], ['walk'], ['run'], ['run', 'm', '--fast'], ['bench', 'm', '--runs=0']]) {
    const { status, stderr } = sanderling(...args);
    assert.equal(status, 2);
    assert.match(stderr, /^sanderling: .*--help\.\n$/);
  }
});

test('inspect lists the inputs and the nodes, and names stay text', (t) => {
  const name = 'x\x1b[2J';
  const nodes = [node('Relu', [name], 'y')];
  const model = writeModel({
    inputs: { [name]: 'float32[n]' },
    nodes,
    outputs: { y: 'float32[n]' },
  });
  const path = folderWith(t, { 'm.onnx': model, 'page.onnx': '<html></html>' });
  assert.match(sanderling('inspect', path('m.onnx')).stdout, /x\\x1b\[2J +float32\[n\].*Relu/s);
  assert.match(
    sanderling('inspect', path('m.onnx'), '--nodes', '--dim=n=5').stdout,
    /Relu +float32\[5\]/,
  );
  assert.equal(
    JSON.parse(sanderling('inspect', path('m.onnx'), '--json').stdout).inputs[0].name,
    name,
  );
  const { status, stdout } = sanderling('inspect', path('page.onnx'), '--json');
  assert.deepEqual([status, JSON.parse(stdout).error.code], [1, 'NOT_A_MODEL']);
});

test('run reads and writes .npy and .pb', (t) => {
  const x = floats(1, 2.5);
  const path = folderWith(t, { m: scaleModel(), 'x.npy': encodeNpy(x), 'x.pb': encodeTensor(x) });
  const run = (...args: string[]) => sanderling('run', path('m'), ...args);
  assert.match(run('--input', path('x.pb')).stdout, /y +float32\[2\] +2, 5/);
  assert.deepEqual(JSON.parse(run('--input', `x=${path('x.npy')}`, '--json').stdout), {
    outputs: { y: { type: 'float32', dims: [2], data: [2, 5] } },
  });
  run('--input', path('x.pb'), '--output', path('out'));
  assert.deepEqual(decodeNpy(readFileSync(path('out/output_0.npy'))), floats(2, 5));
  run('--input', path('x.npy'), '--output', path('out'), '--format', 'pb');
  assert.deepEqual(decodeValue(readFileSync(path('out/output_0.pb')), 'tensor'), floats(2, 5));
  assert.match(run().stderr, /"x" is missing/);
  assert.match(run('--input', path('m')).stderr, /Could not read/);
});

test('bench makes up the inputs', (t) => {
  const path = folderWith(t, { m: scaleModel() });
  const report = JSON.parse(
    sanderling('bench', path('m'), '--runs=7', '--profile', '--json').stdout,
  );
  assert.deepEqual([report.runs, report.profile.nodes.length], [7, 1]);
  assert.match(
    sanderling('bench', path('m'), '--runs=1', '--profile').stdout,
    /Median.*Peak memory/s,
  );
});

test('test says which output differs, where and by how much', (t) => {
  const testCase = (name: string, ...expected: number[]) => ({
    [`${name}/model.onnx`]: scaleModel(),
    [`${name}/test_data_set_0/input_0.pb`]: encodeTensor(floats(1, 2)),
    [`${name}/test_data_set_0/output_0.pb`]: encodeTensor(floats(...expected)),
  });
  const path = folderWith(t, {
    ...testCase('exact', 2, 4),
    ...testCase('far', 2, 4.5),
    ...testCase('short', 2),
    ...testCase('tolerant', 2, 4.5),
    'tolerant/data.json': '{"scaled": 0.2}',
    'unfinished/model.onnx': scaleModel(),
  });
  const { status, stdout } = sanderling('test', path('.'));
  assert.equal(status, 1);
  assert.match(stdout, /far\n.*output "y": 1 of 2 .* at \[1\] got 4, expected 4.5 \(off by 0.500/);
  assert.match(stdout, /short\n.*got float32\[2\], expected float32\[1\]/);
  assert.match(stdout, /unfinished\n.*no test_data_set_0.*\n2 passed, 3 failed/);
  assert.equal(sanderling('test', path('.'), '--filter', 'exact|far', '--skip', 'far').status, 0);
});
