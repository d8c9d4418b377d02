import { execFile } from 'node:child_process';
import { cp, mkdir, mkdtemp, readFile, realpath, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';

import { locate, ROOT } from '../../../tools/locate.js';
import { node, writeModel } from '../../node/support/model_writer.js';
import { packedTarball } from './tarball.js';

const SOURCES = `${ROOT}tests/package`;
// Hard links spare the copying of 750 MB. Bundlers would see through symbolic ones.
const LINK_OR_COPY = 'set -- "$1"/* "$1"/.bin node_modules; cp -al "$@" 2>&- || cp -a "$@"';

// A product that is large enough to be split among threads.
const SIDE = 256;

/** The sum of what model.onnx gives for a square of ones. */
export const MODEL_SUM = (SIDE ** 3 * (SIDE - 1)) / 2;

function productModel(): Uint8Array {
  const data = Float32Array.from({ length: SIDE * SIDE }, (_, index) => index % SIDE);
  return writeModel({
    inputs: { x: `float32[n,${SIDE}]` },
    initializers: { w: { type: 'float32', data, dims: [SIDE, SIDE] } },
    nodes: [node('MatMul', ['x', 'w'], 'y')],
    outputs: { y: `float32[n,${SIDE}]` },
  });
}

/** A user's project outside the checkout: the files of app/, and public/model.onnx. */
export class App {
  private constructor(readonly folder: string) {}

  static async create(): Promise<App> {
    const app = new App(await realpath(await mkdtemp(join(tmpdir(), 'sanderling-app-'))));
    await cp(`${SOURCES}/app`, app.folder, { recursive: true });
    await mkdir(app.path('public'));
    await app.write('public/model.onnx', productModel());
    await app.write('package.json', '{ "private": true, "type": "module" }');
    return app;
  }

  /** With `thirdParties`, it also has the clients, bundlers and checkers of third_parties/. */
  static async withTarball({ thirdParties = false } = {}): Promise<App> {
    const app = await App.create();
    await cp(packedTarball(), app.path('sanderling.tgz'));
    await app.shell('npm install --offline --no-audit --ignore-scripts ./sanderling.tgz');
    if (thirdParties) await app.shell(LINK_OR_COPY, locate('third-parties'));
    return app;
  }

  path(name: string): string {
    return join(this.folder, name);
  }

  write(name: string, contents: string | Uint8Array): Promise<void> {
    return writeFile(this.path(name), contents);
  }

  /** Runs `script` in the app's folder, with `values` as $1 and so on, and returns its output. */
  async shell(script: string, ...values: string[]): Promise<string> {
    const options = { cwd: this.folder };
    const { stdout } = await promisify(execFile)('sh', ['-ec', script, 'sh', ...values], options);
    return stdout.trim();
  }

  remove(): Promise<void> {
    return rm(this.folder, { recursive: true, force: true });
  }
}

/** The block of docs/`page`.md that has `name` after its language. */
export async function example(page: string, name: string): Promise<string> {
  const text = await readFile(`${ROOT}docs/${page}.md`, 'utf8');
  const block = [...text.matchAll(/^```\w+ (\S+)\n(.*?)^```/gms)].find((it) => it[1] === name);
  if (!block) throw new Error(`docs/${page}.md has no example ${name}`);
  return block[2];
}

/** The same for a block of HTTP headers. */
export async function exampleHeaders(name: string): Promise<Record<string, string>> {
  const lines = (await example('deployment', name)).trim().split('\n');
  return Object.fromEntries(lines.map((line) => line.split(': ')));
}
