// Bundles js/ with the engines that tools/building/build.py has linked, into dist/.
// Usage: bundle.ts FOLDER VARIANT...
import { execFileSync } from 'node:child_process';
import { copyFileSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';

import { build, type BuildOptions, type Plugin } from 'esbuild';

const root = fileURLToPath(new URL('../..', import.meta.url));
const dist = join(root, 'dist');
const folder = resolve(process.argv[2]);
const variants = process.argv.slice(3);
const isRelease = basename(folder) === 'release';
const { version } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
const wasmFiles = variants.map((variant) => `sanderling-${variant}.wasm`);
const WORKERS = { browser: 'sanderling-worker.js', node: 'sanderling-node-worker.cjs' };
const PARTS_KEY = `sanderling ${version} parts`;
const partFiles = Object.fromEntries(
  readdirSync(join(root, 'js/parts'))
    .map((file) => basename(file, '.ts'))
    .filter((name) => name !== 'load_part')
    .map((name) => [name, `sanderling-part-${name}.js`]),
);
// An app's bundler must leave alone what is imported at run time. Minifying would drop these.
const IMPORT_HINTS = '/* webpackIgnore: true */ /* @vite-ignore */ ';

// Jest's jsdom hides some of Node's globals.
const NODE_BANNER = `"use strict";
var scriptUrl = require("node:url").pathToFileURL(__filename);
var { TextDecoder, TextEncoder } = require("node:util");`;
// What `require` gets where it is told of neither Node nor modules. That is Node after all in a test
// runner that plays a browser, and otherwise a bundler, which cannot follow the alias of `module`.
const REQUIRED = `const own = module;
module.exports = own.require ? own.require('./sanderling-node.cjs') : require('./sanderling.js');
`;

type Platform = keyof typeof WORKERS;

/** The sources of the modules that js/engine/built.d.ts declares. */
function builtModules(platform: Platform): Record<string, string> {
  const glue = variants.map((name) => `'${name}': () => require('./sanderling-${name}.js')`);
  const assets = [...wasmFiles, WORKERS[platform], ...Object.values(partFiles)].map(
    (name) => `'${name}': () => new URL('./${name}', import.meta.url)`,
  );
  return {
    'built:glue': `export default { ${glue.join()} };`,
    'built:assets': `export default { ${assets.join()} };
      export const workerFile = '${WORKERS[platform]}', version = '${version}';`,
    'built:parts': `export const tableKey = '${PARTS_KEY}',
      partFiles = ${JSON.stringify(partFiles)};`,
  };
}

function generatedModules(platform: Platform): Plugin {
  return {
    name: 'generated modules',
    setup({ onResolve, onLoad }) {
      onResolve({ filter: /^#host$/ }, () => ({ path: join(root, `js/hosts/${platform}.ts`) }));
      onResolve({ filter: /^built:/ }, ({ path }) => ({ path, namespace: 'built' }));
      onLoad({ filter: /./, namespace: 'built' }, ({ path }) => ({
        contents: builtModules(platform)[path],
        resolveDir: folder,
      }));
      // The glue is CommonJS, though it lies under a package of ES modules.
      onResolve({ filter: /./, namespace: 'built' }, ({ path }) => ({ path, namespace: 'glue' }));
      onLoad({ filter: /./, namespace: 'glue' }, ({ path }) => ({
        contents: readFileSync(join(folder, path)),
      }));
    },
  };
}

async function bundle(entry: string, output: string, platform: Platform, options: BuildOptions) {
  const { outputFiles } = await build({
    entryPoints: [join(root, 'js', entry)],
    bundle: true,
    platform,
    target: platform === 'node' ? 'node20' : 'es2022',
    minify: isRelease && platform === 'browser',
    plugins: [generatedModules(platform)],
    external: ['webgpu'],
    logLevel: 'warning',
    ...options,
    // The glue's branch for AMD loaders would upset the app's bundler.
    define: { define: 'undefined', ...options.define },
    write: false,
  });
  const code = outputFiles[0].text.replace(/\bimport\((?=[`"])/g, `$&${IMPORT_HINTS}`);
  writeFileSync(join(dist, output), code, { mode: code.startsWith('#!') ? 0o755 : 0o644 });
}

/** A part is a function of the package's errors, so that `instanceof` holds for those it throws. */
function bundlePart(name: string): Promise<void> {
  const sharedErrors: Plugin = {
    name: 'shared errors',
    setup: ({ onLoad }) =>
      onLoad({ filter: /[\\/]js[\\/]errors\.ts$/ }, () => ({
        contents: 'export const { SanderlingError } = sharedErrors;',
      })),
  };
  return bundle(`parts/${name}.ts`, partFiles[name], 'browser', {
    format: 'iife',
    globalName: 'part',
    plugins: [sharedErrors],
    banner: { js: `(globalThis[Symbol.for('${PARTS_KEY}')]??={}).${name}=(sharedErrors)=>{` },
    footer: { js: 'return part};' },
  });
}

/** Writes the declarations twice, since TypeScript takes a module's format from its folder. */
function declareTypes(): void {
  const compiler = join(root, 'node_modules/typescript/bin/tsc');
  execFileSync(process.execPath, [compiler, '-p', join(root, 'js/tsconfig.types.json')], {
    stdio: 'inherit',
  });
  const types = join(dist, 'types');
  for (const file of readdirSync(types, { recursive: true, encoding: 'utf8' })) {
    if (!file.endsWith('.d.ts')) continue;
    const copy = join(dist, 'types-cjs', file);
    mkdirSync(join(copy, '..'), { recursive: true });
    copyFileSync(join(types, file), copy);
  }
  writeFileSync(join(dist, 'types-cjs/package.json'), '{ "type": "commonjs" }\n');
}

rmSync(dist, { recursive: true, force: true });
mkdirSync(dist);
for (const file of wasmFiles) copyFileSync(join(folder, file), join(dist, file));
writeFileSync(join(dist, 'sanderling.cjs'), REQUIRED);
await Promise.all([
  bundle('index.ts', 'sanderling.js', 'browser', { format: 'esm' }),
  bundle('index.ts', 'sanderling.global.js', 'browser', {
    format: 'iife',
    define: { 'import.meta.url': 'undefined' },
    globalName: 'sanderling',
    footer: { js: 'globalThis.ort??=sanderling;' },
  }),
  bundle('workers/worker.ts', WORKERS.browser, 'browser', { format: 'iife' }),
  bundle('index.ts', 'sanderling-node.js', 'node', { format: 'esm' }),
  bundle('index.ts', 'sanderling-node.cjs', 'node', {
    format: 'cjs',
    define: { 'import.meta.url': 'scriptUrl' },
    banner: { js: NODE_BANNER },
  }),
  bundle('workers/node_worker.ts', WORKERS.node, 'node', { format: 'cjs' }),
  bundle('cli/main.ts', 'cli.js', 'node', { format: 'esm', external: ['sanderling'] }),
  ...Object.keys(partFiles).map(bundlePart),
]);
if (isRelease) declareTypes();
