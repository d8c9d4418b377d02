// Libraries that were written for onnxruntime-web, bundled on it and on us.
import { cp } from 'node:fs/promises';
import { dirname } from 'node:path';

import { build, type Plugin } from 'esbuild';

import { locate, ROOT } from '../locate.js';
import { serveFolders, type StaticServer } from '../web/static_server.js';
import type { Project } from './project.js';

const ALIASES = { sanderling: { 'onnxruntime-web': 'sanderling' }, onnxruntime: {} };

// OpenCV, under the OCR client, requires them for Node's sake. Other clients have stand-ins.
const LEAVE_NODE_OUT: Plugin = {
  name: 'leave Node out',
  setup: ({ onResolve }) =>
    onResolve({ filter: /^(fs|path|crypto)$/ }, ({ kind }) =>
      kind === 'require-call' ? { external: true } : undefined,
    ),
};

export type EngineName = keyof typeof ALIASES;

/** The hub's client keeps a repository's files in one folder. */
export function hubFolder(repository: string, ...models: string[]): string {
  const files = ['config.json', 'tokenizer.json', 'tokenizer_config.json', ...models];
  return dirname(files.map((file) => locate('hub', repository, 'main', file))[0]);
}

export function encoderFolder(): string {
  return hubFolder('Xenova/all-MiniLM-L6-v2', 'onnx/model.onnx', 'onnx/model_quantized.onnx');
}

/** Serves each of clients/`names` as /ENGINE/NAME.js, bundled on each engine, and `models`. */
export async function serveClients(
  app: Project,
  names: string[],
  models: Record<string, string>,
): Promise<StaticServer> {
  await cp(`${ROOT}tools/apps/clients`, app.path('clients'), { recursive: true });
  for (const [engine, alias] of Object.entries(ALIASES)) {
    await build({
      absWorkingDir: app.folder,
      entryPoints: names.map((name) => `clients/${name}.js`),
      outdir: `public/${engine}`,
      bundle: true,
      format: 'esm',
      alias,
      plugins: [LEAVE_NODE_OUT],
    });
  }
  await app.shell('cp node_modules/sanderling/dist/sanderling-* public/sanderling');
  await app.write('public/index.html', '<!doctype html>');
  const mounts = {
    '/': app.path('public'),
    '/node_modules/': app.path('node_modules'),
    ...models,
  };
  // By default the clients fetch from CDNs.
  const policy = "default-src 'self' blob: data: 'unsafe-eval'";
  return serveFolders(mounts, { isolated: true, headers: { 'Content-Security-Policy': policy } });
}
