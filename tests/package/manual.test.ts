// Runs the manual's examples in an app that has installed the package.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { after, before, test } from 'node:test';

import { encodeNpy } from '../../js/formats/npy.js';
import { encodeTensor } from '../../js/formats/onnx_values.js';
import { locate, ROOT } from '../../tools/locate.js';
import { App, example } from './support/app.js';

let app: App;

before(async () => {
  app = await App.withTarball({ thirdParties: true });
  await app.shell('mkdir -p digit/test_data_set_0');
  await app.shell('cp "$1" . && cp "$1" digit/model.onnx', `${ROOT}web_demo/public/digits.onnx`);
  const picture = { type: 'float32', dims: [1, 1, 28, 28], data: new Float32Array(784) } as const;
  await app.write('picture.npy', encodeNpy(picture));
  await app.write('digit/test_data_set_0/input_0.pb', encodeTensor(picture));
});
after(() => app.remove());

function read(path: string): string {
  return readFileSync(`${ROOT}${path}`, 'utf8');
}

for (const page of ['getting-started', 'api', 'errors']) {
  test(`the script of ${page}.md prints what its comments say`, async () => {
    const blocks = read(`docs/${page}.md`).matchAll(/^```js.*?\n(.*?)^```/gms);
    const script = [...blocks].map(([, code]) => code).join('');
    const expected = [...script.matchAll(/console\.log.* \/\/ (.*)/g)].map(([, line]) => line);
    await app.write('example.js', script);
    assert.deepEqual((await app.shell('node example.js 2>&1')).split('\n'), expected);
  });
}

test('the chat of generating.md answers both questions', async () => {
  await app.shell('ln -s "$1" smollm2', locate('decoder', 'smollm2_int4'));
  await app.write('chat.js', await example('generating', 'chat.js'));
  assert.match(await app.shell('node chat.js'), /^.*Paris.*\n.*Rome.*$/);
});

test('inspect prints what getting-started.md shows', async () => {
  const output = await app.shell(await example('getting-started', 'inspect'));
  assert.ok(output.includes(await example('getting-started', 'inspect-output')), output);
});

test('the commands of command-line.md work in turn', async () => {
  const outputs = { inspect: /Softmax/, run: /output_0\.pb/, bench: /^100 runs/, test: /1 passed/ };
  for (const [name, output] of Object.entries(outputs)) {
    assert.match(await app.shell(await example('command-line', name)), output);
  }
});

test('errors.md lists every code', () => {
  const codes = (text: string, pattern: RegExp) => text.match(pattern)?.sort();
  assert.deepEqual(
    codes(read('docs/errors.md'), /(?<=^\| `)[A-Z_]+/gm),
    codes(read('js/errors.ts'), /(?<=\| ')[A-Z_]+/g),
  );
});
