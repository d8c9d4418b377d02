// npm's overrides, as the manual gives them. The library comes from the registry.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { packedTarball } from '../../../tools/apps/tarball.js';
import { serveFolders } from '../../../tools/web/static_server.js';
import { App, example, MODEL_SUM } from '../support/app.js';
import { VISITORS } from '../support/visitors.js';

const PAGE = `import { KokoroTTS } from 'kokoro-js';
import { Tensor } from 'onnxruntime-common';
import { InferenceSession } from 'onnxruntime-web';
import './probe.js';

if (KokoroTTS.from_pretrained) probeAndReport({ InferenceSession, Tensor });`;

test("kokoro-js installs and builds with the manual's overrides", async (t) => {
  const app = await App.create();
  t.after(() => app.remove());
  const manifest = JSON.parse(await example('migration', 'package.json'));
  await app.shell(
    'cp "$1" "$2"',
    packedTarball(),
    manifest.dependencies.sanderling.replace('file:', ''),
  );
  await app.write('package.json', JSON.stringify({ type: 'module', ...manifest }));
  await app.shell('npm install --no-audit --ignore-scripts kokoro-js@1.2.1 vite@8.4.6');
  assert.equal(
    await app.shell(
      'find node_modules -name "ort-wasm-simd-threaded.wasm" -o -name "onnxruntime*.node"',
    ),
    '',
  );
  assert.equal(
    await app.shell(`node -p "require('kokoro-js').KokoroTTS.from_pretrained.name"`),
    'from_pretrained',
  );

  await app.write('main.js', PAGE);
  await app.shell('npx vite build');
  const [server, visitor] = await Promise.all([
    serveFolders({ '/': app.path('dist') }),
    VISITORS.chromium(),
  ]);
  t.after(() => Promise.all([server.close(), visitor.close()]));
  assert.deepEqual(await visitor.visit(`${server.url}/`), {
    sum: MODEL_SUM,
    threaded: false,
    worker: true,
  });
});
