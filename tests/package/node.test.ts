import assert from 'node:assert/strict';
import { after, before, test } from 'node:test';

import { App, MODEL_SUM } from './support/app.js';

let app: App;

before(async () => (app = await App.withTarball()));
after(() => app.remove());

for (const loader of ['import', 'require']) {
  for (const threads of [1, 2]) {
    test(`by ${loader}, on ${threads} thread(s), a model runs and the process ends`, async () => {
      const outcome = JSON.parse(await app.shell(`node in_node.cjs ${loader} ${threads} 2>&1`));
      assert.deepEqual(outcome, { sum: MODEL_SUM, threaded: threads > 1, worker: true });
    });
  }
}

test('the command is installed', async () => {
  assert.match(await app.shell('npx --no sanderling inspect public/model.onnx'), /MatMul/);
});

// Some frameworks render with the browser's build.
for (const module of ['sanderling', './node_modules/sanderling/dist/sanderling.js']) {
  test(`importing ${module} on a server does nothing`, async () => {
    assert.equal(await app.shell('node import_only.js "$1"', module), '[]');
  });
}
