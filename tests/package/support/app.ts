import { cp, readFile } from 'node:fs/promises';

import { Project } from '../../../tools/apps/project.js';
import { ROOT } from '../../../tools/locate.js';
import { node, writeModel } from '../../node/support/model_writer.js';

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

/** A project with the files of app/, and public/model.onnx. */
export class App extends Project {
  static async create(): Promise<App> {
    const app = new App();
    await cp(`${ROOT}tests/package/app`, app.folder, { recursive: true });
    await app.write('public/model.onnx', productModel());
    return app;
  }

  static async withTarball(options?: Parameters<Project['installTarball']>[0]): Promise<App> {
    return (await App.create()).installTarball(options);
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
