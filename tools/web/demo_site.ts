// Builds the demo into static files, from web_demo/, the manual and the package in dist/.
import { readFileSync } from 'node:fs';
import { cp, rm, writeFile } from 'node:fs/promises';

import { build } from 'esbuild';

import { ROOT } from '../locate.js';
import { buildManual } from './manual_site.js';

const PUBLIC = `${ROOT}web_demo/public`;
const PEER_FILES = ['ort.wasm.bundle.min.mjs', 'ort-wasm-simd-threaded.wasm'];

/** Replaces the folder `site`, and returns it. */
export async function buildDemo(site = `${ROOT}build/demo`): Promise<string> {
  await rm(site, { recursive: true, force: true });
  await cp(PUBLIC, site, { recursive: true, filter: (file) => !file.endsWith('.html') });
  await writeFile(`${site}/index.html`, assemble('index.html'));
  await buildManual(site);
  // The page's import map names this folder.
  await cp(`${ROOT}dist`, `${site}/sanderling`, { recursive: true });
  for (const file of PEER_FILES) {
    await cp(`${ROOT}node_modules/onnxruntime-web/dist/${file}`, `${site}/onnxruntime/${file}`);
  }
  await build({
    entryPoints: [`${ROOT}web_demo/src/main.ts`],
    outdir: site,
    bundle: true,
    format: 'esm',
    sourcemap: true,
    external: ['sanderling'],
  });
  return site;
}

/** The text of `file`, with the file that each `<!-- include NAME -->` names in its place. */
function assemble(file: string): string {
  const text = readFileSync(`${PUBLIC}/${file}`, 'utf8');
  return text.replace(/<!-- include (\S+) -->/g, (_, name: string) => assemble(name));
}
