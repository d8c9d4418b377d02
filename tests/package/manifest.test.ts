import assert from 'node:assert/strict';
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

test("code that is typed for onnxruntime-web's names compiles", async () => {
  await app.write(
    'typed.ts',
    `import * as ort from 'sanderling';
    const options: ort.InferenceSession.SessionOptions = { executionProviders: ['wasm'] };
    const session: ort.InferenceSession = await ort.InferenceSession.create('m.onnx', options);
    const x: ort.TypedTensor<'float32'> = new ort.Tensor('float32', [1], [1]);
    const feeds: Record<string, ort.Tensor> = { x };
    const outputs: ort.InferenceSession.ReturnType = await session.run(feeds);
    const type: ort.Tensor.Type = outputs.y.type;
    const data: Float32Array = x.data;
    // @ts-expect-error
    new ort.Tensor('float32', new Int32Array(1));
    console.log(type, data);`,
  );
  const flags = '--strict --noEmit --module nodenext --target es2022';
  assert.equal(
    await app.shell(`node "$1" ${flags} typed.ts`, `${ROOT}node_modules/typescript/bin/tsc`),
    '',
  );
});
