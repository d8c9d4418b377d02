import assert from 'node:assert/strict';
import { after, before, test } from 'node:test';

import { identityModel } from '../node/support/models.js';
import { App, MODEL_SUM } from './support/app.js';

let app: App;

before(async () => (app = await App.withTarball({ thirdParties: true })));
after(() => app.remove());

for (const loader of ['import', 'require']) {
  for (const threads of [1, 2]) {
    test(`by ${loader}, on ${threads} thread(s), a model runs and the process ends`, async () => {
      const outcome = JSON.parse(await app.shell(`node in_node.cjs ${loader} ${threads} 2>&1`));
      assert.deepEqual(outcome, { sum: MODEL_SUM, threaded: threads > 1, worker: true });
    });
  }
}

for (const threads of [1, 2]) {
  test(`in Deno, on ${threads} thread(s), a model runs and the process ends`, async () => {
    const deno = 'DENO_NO_UPDATE_CHECK=1 node_modules/.bin/deno run --allow-read --allow-sys';
    const outcome = JSON.parse(await app.shell(`${deno} in_node.cjs import ${threads} 2>&1`));
    assert.deepEqual(outcome, { sum: MODEL_SUM, threaded: threads > 1, worker: true });
  });
}

test('a model runs in Jest, in its Node and its jsdom', async () => {
  for (const environment of ['node', 'jsdom']) {
    const jest = 'npx --no -- jest --no-cache --json --transform={} --testRegex=in_jest';
    const results = JSON.parse(await app.shell(`${jest} --env=$1 in_jest`, environment));
    assert.deepEqual([results.numPassedTests, results.numFailedTests], [2, 0]);
  }
});

test('a session and its outputs work in a ref of Vue', async () => {
  assert.equal(await app.shell('node in_vue.js 2>&1'), `engine ${MODEL_SUM} none`);
});

test('float16 goes in and out under a polyfill of Float16Array', async () => {
  await app.write('half.onnx', identityModel('float16[n]'));
  assert.equal(await app.shell('node with_polyfill.js 2>&1'), 'true 1.5,-2\n'.repeat(3).trim());
});

test('a worker that cannot start gets advice for Node', async (t) => {
  const worker = 'node_modules/sanderling/dist/sanderling-node-worker.cjs';
  await app.shell('mv $1 $1.away', worker);
  t.after(() => app.shell('mv $1.away $1', worker));
  const output = await app.shell('node in_node.cjs import 1 2>&1');
  assert.match(output, /run in place.*out of your bundle.*"worker":false/s);
  assert.doesNotMatch(output, /Cross-Origin/);
});

test('the command is installed', async () => {
  assert.match(await app.shell('npx --no sanderling inspect public/model.onnx'), /MatMul/);
});

// Some frameworks render with the browser's build.
for (const module of ['sanderling', './node_modules/sanderling/dist/sanderling.js']) {
  test(`importing ${module} on a server does nothing`, async () => {
    assert.equal(await app.shell('node import_only.js "$1"', module), '[]');
  });
}
