// The demo's tabs in three browsers, on several threads where they have them.
import assert from 'node:assert/strict';
import { cp, readFile, writeFile } from 'node:fs/promises';
import { test } from 'node:test';

import { build } from 'esbuild';

import { locate, ROOT } from '../../tools/locate.js';
import { VISITORS } from '../package/support/visitors.js';
import { server, site } from './demo_support.js';

const TABS = ['digit', 'chat', 'search', 'picture', 'model'];

await build({ entryPoints: [`${ROOT}tests/browser/demo_tour.ts`], outdir: site, bundle: true });
await cp(locate('photograph', 'chelsea.png'), `${site}/cat.png`);
const page = await readFile(`${site}/index.html`, 'utf8');
await writeFile(
  `${site}/tour.html`,
  page.replace('</head>', '<script src="demo_tour.js"></script>$&'),
);

for (const [name, launch] of Object.entries(VISITORS)) {
  test(`the tabs in ${name}`, async (t) => {
    const visitor = await launch();
    t.after(() => visitor.close());
    // WebKitGTK has no shared memory.
    const place = name === 'webkit' ? /on one thread/ : /on \d threads/;
    // The chat is slow to load, and has a test of its own in Chromium.
    for (const tab of TABS.filter((each) => name !== 'chromium' || each !== 'chat')) {
      await t.test(tab, async () => {
        const outcome = await visitor.visit(`${server.url}/tour.html?${tab}`);
        const { error, speed = '' } = outcome as { error?: string; speed?: string };
        assert.ifError(error);
        assert.match(speed, place);
      });
    }
  });
}
