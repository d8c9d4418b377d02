import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

import { Builder } from 'flatbuffers';
import * as peer from 'onnxruntime-web';
import { LoraAdapter, Tensor, type TensorLike } from 'sanderling';
import { bytesOf, LAYOUTS } from '../../js/element_types.js';
import { fails, MODES, open, temporaryFolder, valuesOf } from './support/checks.js';
import { node, writeModel } from './support/model_writer.js';
import { floats } from './support/models.js';

peer.env.wasm.numThreads = 1;
peer.env.logLevel = 'fatal';

/** An `.onnx_adapter` file. That the peer reads it too shows that it is one. */
function writeAdapter(tensors: Record<string, TensorLike>, version = 1): Uint8Array {
  const builder = new Builder();
  function vector<T>(width: number, items: readonly T[], add: (item: T) => void): number {
    builder.startVector(width, items.length, 8);
    for (const item of items.toReversed()) add(item);
    return builder.endVector();
  }
  function table(numberField: number, number: number, offsets: Record<number, number>): number {
    builder.startObject(4);
    builder.addFieldInt32(numberField, number, 0);
    for (const [field, offset] of Object.entries(offsets))
      builder.addFieldOffset(+field, offset, 0);
    return builder.endObject();
  }
  const parameters = Object.entries(tensors).map(([name, { type, dims, data }]) =>
    table(2, LAYOUTS[type].code, {
      0: builder.createString(name),
      1: vector(8, dims, (size) => builder.addInt64(BigInt(size))),
      3: vector(1, [...bytesOf(data as Float32Array)], (byte) => builder.addInt8(byte)),
    }),
  );
  const list = vector(4, parameters, (offset) => builder.addOffset(offset));
  builder.finish(table(0, version, { 3: list }), 'TORT');
  return builder.asUint8Array();
}

// As onnxruntime's tools write it: until an adapter fills them, the two factors have the rank 0.
const model = writeModel({
  inputs: { x: 'float32[1,2]', a: 'float32[2,rank]', b: 'float32[rank,2]' },
  initializers: { a: { ...floats(), dims: [2, 0] }, b: { ...floats(), dims: [0, 2] } },
  nodes: [
    node('MatMul', ['x', 'a'], 'low'),
    node('MatMul', ['low', 'b'], 'change'),
    node('Add', ['x', 'change'], 'y'),
  ],
  outputs: { y: 'float32[1,2]' },
});
const a = { ...floats(3, 4), dims: [2, 1] };
const b = { ...floats(10, 100), dims: [1, 2] };
const file = writeAdapter({ a, b });
const row = () => new Tensor('float32', [1, 2], [1, 2]);

for (const [mode, options] of MODES) {
  test(`${mode}, an adapter changes the runs that have it, as on the peer`, async (t) => {
    const theirs = await peer.InferenceSession.create(model, { logSeverityLevel: 4 });
    t.after(() => theirs.release());
    const { y: expected } = await theirs.run(
      { x: new peer.Tensor('float32', [1, 2], [1, 2]) },
      { activeLoraAdapters: [await peer.LoraAdapter.create(file)] },
    );
    assert.deepEqual(valuesOf(expected), [111, 1102]);

    const path = join(temporaryFolder(t), 'b.onnx_adapter');
    writeFileSync(path, writeAdapter({ b }));
    const whole = await LoraAdapter.create(file);
    const halves = [await LoraAdapter.create(writeAdapter({ a })), await LoraAdapter.create(path)];
    const session = await open(t, model, options);
    for (const activeLoraAdapters of [[whole], [new Proxy(whole, {})], halves]) {
      const { y } = await session.run({ x: row() }, { activeLoraAdapters, transfer: true });
      assert.deepEqual(y.data, expected.data);
      assert.deepEqual(valuesOf((await session.run({ x: row() })).y), [1, 2]);
    }
  });
}

test('an adapter that does not fit is named', async (t) => {
  const session = await open(t, model);
  const run =
    (...adapters: unknown[]) =>
    () =>
      session.run({ x: row() }, { activeLoraAdapters: adapters as LoraAdapter[] });
  const adapter = await LoraAdapter.create(file);
  await fails(run(adapter, adapter), 'INVALID_INPUT', /"a" is also in/);
  await fails(
    run(await LoraAdapter.create(writeAdapter({ c: a }))),
    'INVALID_INPUT',
    /"c" is no input/,
  );
  await fails(run(file), 'INVALID_INPUT', /Uint8Array, not a LoraAdapter/);
  await adapter.release();
  await fails(run(adapter), 'RELEASED', /adapter has been released/);
});

test('a file that is no sound adapter is refused', async () => {
  const create = (bytes: Uint8Array) => () => LoraAdapter.create(bytes);
  await fails(create(model), 'NOT_A_MODEL', /not an \.onnx_adapter/);
  await fails(create(file.subarray(0, 60)), 'NOT_A_MODEL', /outside its 60 bytes/);
  await fails(create(writeAdapter({ a: { ...a, dims: [3] } })), 'NOT_A_MODEL', /"a".*8 bytes/);
  await fails(create(writeAdapter({ a }, 2)), 'UNSUPPORTED', /version 2/);
});
