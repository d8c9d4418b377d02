// Packs the benchmark on WebGPU and dist/, for a Linux machine that has only a Vulkan driver.
import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { basename, dirname, resolve } from 'node:path';

import { locate, ROOT } from '../../tools/locate.js';
import { fillWeights } from '../../tools/models/seeded_weights.js';
import { FLOAT_MODELS, INT8_MODELS } from '../model_names.js';
import { bundle } from './bundling.js';
import { PEER_FILES } from './engines.js';

const NAME = 'sanderling-gpu-bench';
const WORK = `${ROOT}build/bench-pack`;
const PACK = `${WORK}/${NAME}`;
const ARCHIVE = `${ROOT}build/${NAME}.tar.xz`;
const LARGEST_ARCHIVE = 55e6;

const DAWN_FILES = ['package.json', 'index.js', 'LICENSE.md', `dist/linux-${process.arch}`];

// The pack's Vulkan loader comes last, so that one of the machine's own library path is preferred.
const LAUNCHER = `#!/bin/sh
here=$(dirname "$(readlink -f "$0")")
export LD_LIBRARY_PATH="\${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}$here/vulkan"
exec "$here/bin/node" "$here/in_pack.mjs" "$@"
`;

function copy(from: string, to: string): void {
  cpSync(from, `${PACK}/${to}`, { recursive: true, dereference: true });
}

/** conda-forge's Node finds its libraries in ../lib. The C library is left to the machine. */
function copyNode(): void {
  const node = locate('node');
  copy(node, 'bin/node');
  const libraries = execFileSync('ldd', [node], { encoding: 'utf8' }).matchAll(/=> (\S+)/g);
  for (const [, path] of libraries) {
    const isOwn = dirname(resolve(path)) === resolve(node, '../../lib');
    if (isOwn) copy(path, `lib/${basename(path)}`);
  }
}

/** The folder of a model of the set without its weights, and with the outputs for seeded ones. */
function strippedModel(name: string): string {
  const folder = `${WORK}/stripped/${name}`;
  if (existsSync(`${folder}/data.json`)) return folder;
  const [source, filled] = [locate('model', name), `${WORK}/filled`];
  const python = (script: string, from: string) =>
    execFileSync(
      locate('onnxruntime-python'),
      [`${ROOT}tools/models/scripts/${script}`, from, folder],
      { stdio: 'inherit' },
    );
  python('strip_weights.py', source);
  fillWeights(folder, filled);
  python('record_outputs.py', filled);
  rmSync(filled, { recursive: true });
  // Written last, it marks the folder as complete.
  cpSync(`${source}/data.json`, `${folder}/data.json`);
  return folder;
}

rmSync(PACK, { recursive: true, force: true });
copy(`${ROOT}dist`, 'dist');
writeFileSync(`${PACK}/package.json`, '{ "private": true, "type": "module" }\n');
writeFileSync(`${PACK}/bench`, LAUNCHER, { mode: 0o755 });
await Promise.all([bundle('in_pack', PACK), bundle('player_main', PACK)]);
copyNode();
copy(
  `${JSON.parse(locate('software-gpu')).LD_LIBRARY_PATH}/libvulkan.so.1`,
  'vulkan/libvulkan.so.1',
);
for (const file of [...PEER_FILES, ...DAWN_FILES.map((name) => `webgpu/${name}`)]) {
  copy(`${ROOT}node_modules/${file}`, `node_modules/${file}`);
}
for (const name of [...FLOAT_MODELS, ...INT8_MODELS]) copy(strippedModel(name), `stripped/${name}`);

const compressor = '--use-compress-program=xz --threads=0 --x86 --lzma2=preset=6';
execFileSync('tar', ['-c', compressor, '-f', ARCHIVE, '-C', WORK, NAME], { stdio: 'inherit' });
const { size } = statSync(ARCHIVE);
console.log(`${ARCHIVE}: ${(size / 1e6).toFixed(1)} MB. Unpack it, and run ${NAME}/bench.`);
if (size > LARGEST_ARCHIVE) throw new Error(`The pack may not pass ${LARGEST_ARCHIVE / 1e6} MB.`);
