// Every tab of the demo in each of three browsers, on several threads where they have them.
import assert from 'node:assert/strict';
import { cp, readFile, writeFile } from 'node:fs/promises';
import { test } from 'node:test';

import { build } from 'esbuild';

import { locate, ROOT } from '../../tools/locate.js';
import { VISITORS } from '../package/support/visitors.js';
import { server, site } from './demo_support.js';

await build({ entryPoints: [`${ROOT}tests/browser/demo_tour.ts`], outdir: site, bundle: true });
await cp(locate('photograph', 'chelsea.png'), `${site}/cat.png`);
const page = await readFile(`${site}/index.html`, 'utf8');
await writeFile(
  `${site}/tour.html`,
  page.replace('</head>', '<script src="demo_tour.js"></script>$&'),
);

for (const [name, launch] of Object.entries(VISITORS)) {
  test(`each tab works in ${name}`, async (t) => {
    const visitor = await launch();
    t.after(() => visitor.close());
    const said = (await visitor.visit(`${server.url}/tour.html`)) as Record<string, string>;
    assert.ifError(said.error);
    // WebKitGTK has no shared memory.
    const place = name === 'webkit' ? /on one thread/ : /on 4 threads/;
    for (const tab of ['digit', 'chat', 'search', 'picture', 'model'])
      assert.match(said[tab], place);
  });
}
