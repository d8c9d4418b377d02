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

type Platform = keyof typeof WORKERS;

/** The sources of the modules that js/engine/built.d.ts declares. */
function builtModules(platform: Platform): Record<string, string> {
  const glue = variants.map((name) => `'${name}': () => require('./sanderling-${name}.js')`);
  const assets = [...wasmFiles, WORKERS[platform]].map(
    (name) => `'${name}': () => new URL('./${name}', import.meta.url)`,
  );
  return {
    'built:glue': `export default { ${glue.join()} };`,
    'built:assets': `export default { ${assets.join()} };
      export const workerFile = '${WORKERS[platform]}', version = '${version}';`,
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
  await build({
    entryPoints: [join(root, 'js', entry)],
    outfile: join(dist, output),
    bundle: true,
    platform,
    target: platform === 'node' ? 'node20' : 'es2022',
    minify: isRelease && platform === 'browser',
    plugins: [generatedModules(platform)],
    logLevel: 'warning',
    ...options,
    // The glue's branch for AMD loaders would upset the app's bundler.
    define: { define: 'undefined', ...options.define },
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
await Promise.all([
  bundle('index.ts', 'sanderling.js', 'browser', { format: 'esm' }),
  bundle('index.ts', 'sanderling.global.js', 'browser', {
    format: 'iife',
    define: { 'import.meta.url': 'undefined' },
    globalName: 'sanderling',
  }),
  bundle('workers/worker.ts', WORKERS.browser, 'browser', { format: 'iife' }),
  bundle('index.ts', 'sanderling-node.js', 'node', { format: 'esm' }),
  bundle('index.ts', 'sanderling-node.cjs', 'node', {
    format: 'cjs',
    define: { 'import.meta.url': 'scriptUrl' },
    banner: { js: '"use strict";var scriptUrl=require("node:url").pathToFileURL(__filename);' },
  }),
  bundle('workers/node_worker.ts', WORKERS.node, 'node', { format: 'cjs' }),
  bundle('cli/main.ts', 'cli.js', 'node', { format: 'esm', external: ['sanderling'] }),
]);
if (isRelease) declareTypes();
