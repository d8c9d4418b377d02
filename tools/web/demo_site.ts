// Builds the demo into static files, from web_demo/ and the package in dist/.
import { cp, rm } from 'node:fs/promises';

import { build } from 'esbuild';

import { ROOT } from '../locate.js';

const PEER_FILES = ['ort.wasm.bundle.min.mjs', 'ort-wasm-simd-threaded.wasm'];

/** Returns the folder of the site. */
export async function buildDemo(): Promise<string> {
  const site = `${ROOT}build/demo`;
  await rm(site, { recursive: true, force: true });
  await cp(`${ROOT}web_demo/public`, site, { recursive: true });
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
