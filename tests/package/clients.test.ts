// Libraries that were written for onnxruntime-web must give the same results through an alias.
import assert from 'node:assert/strict';
import { after, before, test } from 'node:test';

import type { Browser } from 'playwright-core';

import { encoderFolder, serveClients, type EngineName } from '../../tools/apps/clients.js';
import { launchChromium } from '../../tools/web/browsers.js';
import { locate } from '../../tools/locate.js';
import type { StaticServer } from '../../tools/web/static_server.js';
import { App, example } from './support/app.js';
import { tinyDecoder } from './support/tiny_decoder.js';

const TEXTS = [
  'A small bird runs along the shore.',
  'Waders feed on the beach at low tide.',
  'Tax',
];

const encoder = encoderFolder();

let app: App;
let server: StaticServer;
let browser: Browser;

before(async () => {
  app = await App.withTarball({ thirdParties: true });
  await app.shell('"$1" -w public/speech.wav "$2"', locate('program', 'espeak'), TEXTS[0]);
  await app.shell('mkdir -p public/models/decoder/onnx');
  for (const [name, contents] of Object.entries(tinyDecoder())) {
    await app.write(`public/models/decoder/${name}`, contents);
  }
  const models = { '/models/encoder/': encoder };
  server = await serveClients(app, ['transformers', 'xenova', 'vad', 'ocr'], models);
  browser = await launchChromium({ webgpu: true });
});
after(() => Promise.all([browser?.close(), server?.close(), app?.remove()]));

/** Calls a function of tools/apps/clients/`client`.js on one engine. */
async function on<T>(engine: EngineName, client: string, name: string, ...values: unknown[]) {
  const page = await browser.newPage();
  const urls: string[] = [];
  page.on('request', (request) => urls.push(request.url()));
  await page.goto(`${server.url}/`);
  const call = `(it) => it.${name}(...${JSON.stringify(values)})`;
  const result = await page.evaluate<T>(`import('/${engine}/${client}.js').then(${call})`);
  await page.close();
  const binaries = urls.filter((url) => url.endsWith('.wasm'));
  const areOurs = new Set(binaries.map((url) => url.includes('/sanderling-')));
  assert.deepEqual([...areOurs], [engine === 'sanderling'], "only the engine's wasm is fetched");
  assert.equal(
    urls.some((url) => url.includes('part-webgpu')),
    values.includes('webgpu'),
  );
  return result;
}

/** The same on us, and then on onnxruntime-web. */
async function onBoth<T>(client: string, name: string, ...values: unknown[]): Promise<[T, T]> {
  return [
    await on('sanderling', client, name, ...values),
    await on('onnxruntime', client, name, ...values),
  ];
}

function assertClose(ours: number[], theirs: number[], tolerance: number): void {
  assert.equal(ours.length, theirs.length);
  const distance = Math.max(...ours.map((value, index) => Math.abs(value - theirs[index])));
  assert.ok(distance <= tolerance, `they differ by ${distance}`);
}

const dot = (a: number[], b: number[]) => a.reduce((sum, it, index) => sum + it * b[index], 0);

test('transformers.js embeds texts', async () => {
  const [ours, theirs] = await onBoth<number[][]>('transformers', 'embed', 'fp32', TEXTS);
  assertClose(ours.flat(), theirs.flat(), 1e-5);
  assert.ok(dot(ours[0], ours[1]) > dot(ours[0], ours[2]));
});

test("transformers.js embeds a sentence with device: 'webgpu'", async () => {
  const values = ['fp32', TEXTS.slice(0, 1)];
  const [ours] = await on<number[][]>('sanderling', 'transformers', 'embed', ...values, 'webgpu');
  const [theirs] = await on<number[][]>('onnxruntime', 'transformers', 'embed', ...values);
  assertClose(ours, theirs, 1e-5);
});

// One rounding that falls the other way moves an activation by a whole step of its eight bits.
test('transformers.js embeds texts with its default, the quantised model', async () => {
  const [ours, theirs] = await onBoth<number[][]>('transformers', 'embed', 'q8', TEXTS);
  const cosines = theirs.map((vector, index) => dot(vector, ours[index]));
  assertClose(cosines, [1, 1, 1], 0.01);
});

// Its own engine is of 2023, so the reference is its successor on today's.
test('@xenova/transformers embeds texts', async () => {
  const ours = await on<number[][]>('sanderling', 'xenova', 'embed', TEXTS);
  const theirs = await on<number[][]>('onnxruntime', 'transformers', 'embed', 'fp32', TEXTS);
  assertClose(ours.flat(), theirs.flat(), 1e-5);
});

test('transformers.js generates text with a cache', async () => {
  const prompts = ['small bird', 'quiet bird'];
  const [ours, theirs] = await onBoth<string[]>('transformers', 'generate', prompts, 40);
  assert.deepEqual(ours, theirs);
  // After the first step, only the cache tells the two prompts apart.
  const [first, second] = ours.map((text) => text.slice(prompts[0].length + 1));
  assert.equal(first.length, 39);
  assert.notEqual(first, second);
});

test('transformers.js generates text with its cache on the GPU', async () => {
  const values = [['small bird', 'quiet bird'], 12];
  assert.deepEqual(
    await on('sanderling', 'transformers', 'generate', ...values, 'webgpu'),
    await on('onnxruntime', 'transformers', 'generate', ...values),
  );
});

test('transformers.js runs in Node as the manual says', async () => {
  await app.shell('mkdir -p models/Xenova; ln -s "$1" models/Xenova/all-MiniLM-L6-v2', encoder);
  // The model is read from that folder, and the sessions that are ours say so.
  const settings = `(await import('sanderling')).env.logLevel = 'info';
    const local = { localModelPath: 'models', allowRemoteModels: false };
    Object.assign((await import('@huggingface/transformers')).env, local);`;
  const script = await example('migration', 'transformers-node.js');
  await app.write('embed.js', script.replace('const embed', `${settings}\n$&`));
  assert.match(await app.shell('node embed.js'), /\[ 1, 384 \]$/);
});

test('vad-web finds the speech in a recording', async () => {
  const [ours, theirs] = await onBoth<object[]>('vad', 'segments');
  assert.deepEqual(ours, theirs);
  assert.equal(ours.length, 2);
});

test('vad-web follows a stream', async () => {
  const [ours, theirs] = await onBoth<number[]>('vad', 'probabilities', 'v6');
  assertClose(ours, theirs, 1e-4);
  assert.ok(Math.min(...ours) < 0.1 && Math.max(...ours) > 0.9);
});

test('ocr-browser reads a picture', async () => {
  type Line = { text: string; mean: number; box: number[][] };
  const lines = ['Sanderling', '2048'];
  const [ours, theirs] = await onBoth<Line[]>('ocr', 'read', lines);
  const exact = (found: Line[]) => found.map(({ text, box }) => ({ text, box }));
  const confidences = (found: Line[]) => found.map(({ mean }) => mean);
  assert.deepEqual(exact(ours), exact(theirs));
  assertClose(confidences(ours), confidences(theirs), 1e-4);
  assert.deepEqual(
    ours.map(({ text }) => text),
    lines,
  );
});
