import assert from 'node:assert/strict';
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test, type TestContext } from 'node:test';
import { pathToFileURL } from 'node:url';

import { InferenceSession, Tensor, type Progress } from 'sanderling';
import { bytesOf } from '../../js/element_types.js';
import { fails, open, temporaryFolder, valuesOf } from './support/checks.js';
import { serve } from './support/http.js';
import { node, writeModel, type ExternalTensor } from './support/model_writer.js';
import { floats, scaleModel } from './support/models.js';
import { testFault } from './support/survival.js';

// Several of the pieces in which a file goes to the engine.
const SIZE = 700_000;
const weights = Float32Array.from({ length: SIZE }, (_, index) => index);
const large = scaleModel(new Tensor(weights));
const OFFSET = 13;
const weightFile = Buffer.concat([Buffer.alloc(OFFSET), bytesOf(weights)]);

function externalModel(location: string): Uint8Array<ArrayBuffer> {
  return scaleModel({ type: 'float32', dims: [SIZE], external: { location, offset: OFFSET } });
}

async function hasTheWeights(session: InferenceSession): Promise<void> {
  const { y } = await session.run({ x: new Tensor(new Float32Array(SIZE).fill(1)) });
  assert.deepEqual(y.data, weights);
}

function serveFiles(t: TestContext, files: Record<string, Uint8Array>): Promise<string> {
  return serve(t, ({ url = '' }, response) => {
    if (files[url])
      response.writeHead(200, { 'Content-Length': files[url].length }).end(files[url]);
    else response.writeHead(404).end();
  });
}

test('a model comes as bytes, a Blob, a Response, a path or a URL', async (t) => {
  const path = join(temporaryFolder(t), 'a model #1.onnx');
  writeFileSync(path, large);
  const url = `${await serveFiles(t, { '/model.onnx': large })}/model.onnx`;
  const sources = [large, large.buffer, new Blob([large]), new Response(large), path, url];
  for (const source of [...sources, pathToFileURL(path), await fetch(url)]) {
    await hasTheWeights(await open(t, source));
  }
  const padded = Uint8Array.from([9, ...scaleModel(), 9]).buffer;
  const session = await InferenceSession.create(padded, 1, padded.byteLength - 2);
  assert.deepEqual(valuesOf((await session.run({ x: floats(4) })).y), [8]);
});

test('progress counts the model and its external data', async (t) => {
  const model = externalModel('my weights/w.bin');
  const origin = await serveFiles(t, { '/a/m.onnx': model, '/a/my%20weights/w.bin': weightFile });
  const seen: Progress[] = [];
  await hasTheWeights(await open(t, `${origin}/a/m.onnx`, { onProgress: (p) => seen.push(p) }));
  const total = model.length + weightFile.length;
  assert.deepEqual(seen.at(-1), { loaded: total, total });
  assert.ok(seen.length > 2 && seen.every((p, i) => i === 0 || p.loaded > seen[i - 1].loaded));
});

test('progress is complete once, and counts all external files from the first on', async (t) => {
  const part = (location: string): ExternalTensor => ({
    type: 'float32',
    dims: [SIZE],
    external: { location, offset: OFFSET },
  });
  const model = writeModel({
    initializers: { a: part('a.bin'), b: part('b.bin') },
    nodes: [node('Add', ['a', 'b'], 'y')],
    outputs: { y: 'float32[n]' },
  });
  const padded = Buffer.concat([weightFile, Buffer.alloc(5)]);
  const origin = await serveFiles(t, { '/m.onnx': model, '/a.bin': weightFile, '/b.bin': padded });
  const shares: number[] = [];
  const onProgress = ({ loaded, total }: Progress) => shares.push(loaded / Number(total));
  await open(t, `${origin}/m.onnx`, { onProgress });
  assert.equal(shares.indexOf(1), shares.length - 1);
  assert.deepEqual(
    shares,
    shares.toSorted((a, b) => a - b),
  );
});

test('a download that stalls can be aborted', async (t) => {
  const origin = await serve(t, (_, response) => response.write(large.subarray(0, 1000)));
  for (const source of [origin, await fetch(origin)]) {
    const controller = new AbortController();
    const onProgress = () => setTimeout(() => controller.abort('enough'), 10);
    const loading = InferenceSession.create(source, { signal: controller.signal, onProgress });
    await assert.rejects(loading, (reason) => reason === 'enough');
  }
  await hasTheWeights(await open(t, large));
});

test('external data is found beside a path, or in the option', async (t) => {
  const folder = temporaryFolder(t);
  const model = externalModel('./w.bin');
  writeFileSync(join(folder, 'm.onnx'), model);
  writeFileSync(join(folder, 'w.bin'), weightFile);
  await hasTheWeights(await open(t, join(folder, 'm.onnx')));
  for (const data of [weightFile, new Blob([weightFile]), join(folder, 'w.bin')]) {
    await hasTheWeights(await open(t, model, { externalData: [{ path: 'w.bin', data }] }));
  }
  await hasTheWeights(await open(t, model, { externalData: [join(folder, 'w.bin')] }));
});

testFault('external data that is missing or too short is named', async (t) => {
  const model = externalModel('w.bin');
  await fails(() => open(t, model), 'READ_FAILED', /"w\.bin".*externalData/);
  const origin = await serveFiles(t, { '/m.onnx': model });
  await fails(() => open(t, `${origin}/m.onnx`), 'READ_FAILED', /w\.bin: the server answered 404/);
  const externalData = [{ path: 'w.bin', data: weightFile.subarray(1) }];
  await fails(
    () => open(t, model, { externalData }),
    'INVALID_MODEL',
    /"w\.bin" is too short.*"w"/,
  );
});

testFault("external data never comes from outside the model's folder", async (t) => {
  const parent = temporaryFolder(t);
  const [outside, path] = [join(parent, 'w.bin'), join(parent, 'model', 'm.onnx')];
  mkdirSync(join(parent, 'model'));
  writeFileSync(outside, weightFile);
  symlinkSync(outside, join(parent, 'model', 'link.bin'));
  const files: Record<string, Uint8Array> = { '/w.bin': weightFile };
  const origin = await serveFiles(t, files);
  const escapes = ['../w.bin', 'a/../../w.bin', '..\\w.bin', outside, `${origin}/w.bin`];
  for (const location of [...escapes, 'link.bin']) {
    writeFileSync(path, externalModel(location));
    await fails(() => open(t, path), 'INVALID_MODEL', /outside the model's folder/);
  }
  for (const location of escapes) {
    files['/model/m.onnx'] = externalModel(location);
    await fails(() => open(t, `${origin}/model/m.onnx`), 'INVALID_MODEL', /outside the model's/);
  }
  files['/model/m.onnx'] = externalModel('%2e%2e/w.bin');
  await fails(() => open(t, `${origin}/model/m.onnx`), 'READ_FAILED', /model\/%252e%252e\/w\.bin/);
});

test("a model and its data may both be links, as in Hugging Face's cache", async (t) => {
  const [blobs, snapshot] = [temporaryFolder(t), temporaryFolder(t)];
  for (const [name, bytes] of Object.entries({ 'm.onnx': externalModel('w'), w: weightFile })) {
    writeFileSync(join(blobs, `blob-${name}`), bytes);
    symlinkSync(join(blobs, `blob-${name}`), join(snapshot, name));
  }
  await hasTheWeights(await open(t, join(snapshot, 'm.onnx')));
});

test('an empty tensor may be external', async (t) => {
  const model = scaleModel({ type: 'float32', dims: [0], external: { location: 'w.bin' } });
  const session = await open(t, model, { externalData: [{ path: 'w.bin', data: weightFile }] });
  assert.deepEqual((await session.run({ x: floats(1) })).y.dims, [0]);
});
