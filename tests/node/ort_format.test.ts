// The loading of .ort files. native_cases.test.ts runs those of many kinds of model.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test, type TestContext } from 'node:test';
import { pathToFileURL } from 'node:url';

import { Builder } from 'flatbuffers';
import { InferenceSession, SanderlingError, Tensor, type Progress } from 'sanderling';
import { locate } from '../../tools/locate.js';
import { modelFromText } from '../../tools/models/onnx_text.js';
import { fails, MODES, open, temporaryFolder } from './support/checks.js';
import { serve } from './support/http.js';
import { scaleModel } from './support/models.js';

const SAVE = `
import sys, onnxruntime
options = onnxruntime.SessionOptions()
options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
options.optimized_model_filepath = sys.argv[1]
onnxruntime.InferenceSession(sys.stdin.buffer.read(), options)`;

function saveAsOrt(t: TestContext, model: Uint8Array) {
  const path = join(temporaryFolder(t), 'model.ort');
  execFileSync(locate('onnxruntime-python'), ['-c', SAVE, path], { input: model });
  return { path, bytes: Uint8Array.from(readFileSync(path)) };
}

const SMALL = modelFromText(`
  <ir_version: 10, opset_import: ["" : 21, "ai.onnx.ml" : 3], producer_name: "tests",
   model_version: 7, doc_string: "Two classes.", metadata_props: ["colour" : "grün"]>
  classes (float[batch, 2] x) => (seq(map(int64, float)) y) <float[2] w = {1, 2}> {
    scores = Mul(x, w)
    y = ai.onnx.ml.ZipMap<classlabels_int64s = [4, 5]>(scores)
  }`);

test('an .ort file loads from every source, and its bytes are the progress', async (t) => {
  const weights = Float32Array.from({ length: 700_000 }, (_, index) => index);
  const { path, bytes } = saveAsOrt(t, scaleModel(new Tensor(weights)));
  const url = await serve(t, (_, response) => response.end(bytes));
  const trickle = () =>
    new Blob([bytes]).stream().pipeThrough(
      new TransformStream<Uint8Array, Uint8Array>({
        transform(chunk, controller) {
          for (const piece of [[0, 3], [3, 6], [6]]) controller.enqueue(chunk.slice(...piece));
        },
      }),
    );
  for (const [, options] of MODES) {
    const responses = [new Response(bytes), new Response(trickle()), await fetch(url)];
    const places = [path, pathToFileURL(path), url];
    for (const source of [bytes, bytes.buffer, new Blob([bytes]), ...responses, ...places]) {
      let last: Progress | undefined;
      const session = await open(t, source, { ...options, onProgress: (p) => (last = p) });
      const { y } = await session.run({ x: new Tensor(new Float32Array(weights.length).fill(1)) });
      assert.deepEqual(y.data, weights);
      assert.equal(last?.loaded, bytes.length);
    }
  }
});

test('an .ort file says of itself what its source does', async (t) => {
  const [saved, source] = [await open(t, saveAsOrt(t, SMALL).bytes), await open(t, SMALL)];
  assert.deepEqual(saved.inputMetadata, source.inputMetadata);
  assert.deepEqual(saved.outputMetadata, source.outputMetadata);
  // The format keeps no name of a graph, and onnxruntime imports every domain that it knows.
  const unnamed = { graphName: '', opsets: {} };
  assert.deepEqual({ ...saved.metadata, ...unnamed }, { ...source.metadata, ...unnamed });
});

test('an .ort file that is cut short says so', async (t) => {
  const { bytes } = saveAsOrt(t, SMALL);
  for (let length = 8; length < bytes.length - 8; length += 37) {
    const loading = () => InferenceSession.create(bytes.slice(0, length), { worker: false });
    await fails(loading, 'NOT_A_MODEL', /\.ort file is damaged or cut short/);
  }
});

test('an .ort file with any word changed loads, or is refused', async (t) => {
  const { bytes } = saveAsOrt(t, SMALL);
  await open(t, bytes, { worker: false });
  const refusals = [
    'NOT_A_MODEL',
    'INVALID_MODEL',
    'UNSUPPORTED',
    'LIMIT_EXCEEDED',
    'OUT_OF_MEMORY',
  ];
  for (let word = 0; word < bytes.length >> 2; word++) {
    const damaged = new Int32Array(bytes.slice().buffer, 0, bytes.length >> 2);
    damaged[word] = [-4, 0, 2 ** 31 - 1, damaged[word] + 4][word % 4];
    await InferenceSession.create(damaged, { worker: false }).then(
      (session) => session.release(),
      (error) =>
        assert.ok(error instanceof SanderlingError && refusals.includes(error.code), error),
    );
  }
});

/** A file whose one graph holds itself `depth` deep, in `width` nodes that share their table. */
function nestedFile(version: string, depth: number, width: number): Uint8Array {
  const builder = new Builder();
  const table = (...fields: [number, number][]) => {
    builder.startObject(13);
    for (const [field, offset] of fields) builder.addFieldOffset(field, offset, 0);
    return builder.endObject();
  };
  const vector = (offset: number, length: number) => {
    builder.startVector(4, length, 4);
    for (let index = 0; index < length; index++) builder.addOffset(offset);
    return builder.endVector();
  };
  let graph = table();
  for (let level = 0; level < depth; level++) {
    graph = table([2, vector(table([10, vector(table([7, graph]), 1)]), width)]);
  }
  builder.finish(table([0, builder.createString(version)], [1, table([7, graph])]), 'ORTM');
  return builder.asUint8Array();
}

test('an .ort file that unfolds without end, or is of a later version, is refused', async (t) => {
  await fails(() => open(t, nestedFile('6', 30, 4)), 'NOT_A_MODEL', /nest without end/);
  await fails(() => open(t, nestedFile('6', 5000, 1)), 'NOT_A_MODEL', /nest without end/);
  await fails(() => open(t, nestedFile('7', 0, 0)), 'UNSUPPORTED', /version 7/);
});
