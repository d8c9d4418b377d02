// Builds kernel_bench.cc and runs it in Chromium: `npm run bench:kernels -- [--plain] [FILTER…]`.
import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';

import { launchChromium } from '../../tools/web/browsers.ts';
import { serveFolders } from '../../tools/web/static_server.ts';

const root = fileURLToPath(new URL('../../', import.meta.url));
const { values, positionals } = parseArgs({
  options: { plain: { type: 'boolean' } },
  allowPositionals: true,
});
const target = `kernel-bench-${values.plain ? 'plain' : 'relaxed'}`;

const build = 'import sys, building.cmake_trees as it; it.wasm_tree().build(sys.argv[1])';
execFileSync('python3', ['-c', build, target], { cwd: `${root}tools`, stdio: 'inherit' });

// An isolated page has a finer clock.
const server = await serveFolders({ '/': `${root}bench/kernels` }, { isolated: true });
const browser = await launchChromium();
try {
  const page = await browser.newPage();
  page.on('console', (message) => {
    console.log(message.text());
  });
  await page.goto(`${server.url}/`);
  await page.addScriptTag({ path: `${root}build/wasm/bench/kernels/${target}.js` });
  await page.evaluate(
    `runKernelBench(${JSON.stringify({ arguments: positionals })}).then(() => {})`,
  );
} finally {
  await browser.close();
  await server.close();
}
