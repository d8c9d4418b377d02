// What the optimiser makes of a real model, and the example of its manual.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';

import { InferenceSession, Tensor } from 'sanderling';

import { locate, ROOT } from '../../tools/locate.js';
import { modelFromText } from '../../tools/models/onnx_text.js';

test("the manual's model ranks and hashes as the manual says", async () => {
  const manual = readFileSync(`${ROOT}docs/optimiser.md`, 'utf8');
  const text = /```onnx\n(.*?)```/s.exec(manual)?.[1] ?? '';
  const session = await InferenceSession.create(modelFromText(text));
  const { ids, scores, turned } = await session.run({
    keyword_ids: new Tensor('int64', [7n, 3n], [2, 1]),
    keyword_scores: new Tensor('float32', [1, 2], [2]),
    nearest_ids: new Tensor('int64', [5n, 7n], [2, 1]),
    nearest_scores: new Tensor('float32', [4, 8], [2]),
    bits: new Tensor('uint8', [0b11000001], [1]),
  });
  assert.deepEqual(ids?.data, BigInt64Array.of(7n, 3n, 5n));
  assert.deepEqual(scores?.data, Float32Array.of(5, 2, 4));
  assert.deepEqual(turned?.data, Uint8Array.of(0b00000111));
  assert.equal((await session.explain()).rewrites['hash-merge'], 1);
  await session.release();
});

test('MiniLM keeps no Shape node, and its output has the names of the free sizes', async () => {
  const session = await InferenceSession.create(`${locate('model', 'minilm_shapes')}/model.onnx`);
  const { nodes, values } = await session.explain();
  assert.deepEqual(
    nodes.filter(({ op }) => op === 'Shape'),
    [],
  );
  const [batch, tokens, width] = values['last_hidden_state']?.shape ?? [];
  assert.match(String(batch), /batch_size/);
  assert.match(String(tokens), /sequence_length/);
  assert.equal(width, 384);
  await session.release();
});
