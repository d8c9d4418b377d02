import assert from 'node:assert/strict';
import { describe, test } from 'node:test';

import { Tensor as PeerTensor } from 'onnxruntime-web';
import { Tensor, type ElementType, type Value } from 'sanderling';
import { arrayLength, bytesOf, ELEMENT_TYPES, LAYOUTS } from '../../js/element_types.js';
import { fails, MODES, open, valuesOf } from './support/checks.js';
import { node, writeModel } from './support/model_writer.js';
import { floats, identityModel } from './support/models.js';

/** ONNX's Identity does not take the types of six bits, and its Cast does. */
function passingModel(type: ElementType): Uint8Array {
  const { bits, code } = LAYOUTS[type];
  if (bits !== 6) return identityModel(`${type}[n]`);
  const [inputs, outputs] = [{ x: `${type}[n]` }, { y: `${type}[n]` }];
  return writeModel({
    opset: 28,
    inputs,
    nodes: [node('Cast', ['x'], 'y', { to: code })],
    outputs,
  });
}

for (const [mode, options] of MODES) {
  describe(mode, () => {
    test('every numeric type comes back bit for bit, empty or not', async (t) => {
      for (const type of ELEMENT_TYPES.filter((name) => name !== 'string')) {
        const session = await open(t, passingModel(type), options);
        for (const size of [0, 12]) {
          const data = new LAYOUTS[type].array(arrayLength(type, size));
          const bytes = bytesOf(data);
          bytes.forEach((_, i) => (bytes[i] = type === 'bool' ? i % 2 : 37 * i + 200));
          const { y } = await session.run({ x: new Tensor(type, data, [size]) });
          assert.deepEqual([y.type, y.dims, bytesOf(y.data as Uint8Array)], [type, [size], bytes]);
        }
      }
    });

    test('strings keep every character', async (t) => {
      const session = await open(t, identityModel('string[n]'), options);
      const texts = ['', 'naïve 🐦', 'a\0b', '\ufeffmark', 'long'.repeat(500_000)];
      assert.deepEqual((await session.run({ x: new Tensor(texts) })).y.data, texts);
    });

    test('a sequence is an array, and an empty optional is null', async (t) => {
      const session = await open(t, identityModel('optional<sequence<float32>>'), options);
      const run = async (x: null | ReturnType<typeof floats>[]) =>
        (await session.run<Value>({ x })).y;
      assert.deepEqual(((await run([floats(1), floats(2, 3)])) as Tensor[]).map(valuesOf), [
        [1],
        [2, 3],
      ]);
      assert.deepEqual(await run([]), []);
      assert.equal(await run(null), null);
    });

    test('a map is a Map', async (t) => {
      const model = writeModel({
        opsets: { 'ai.onnx.ml': 3 },
        inputs: { x: 'map<string,float32>' },
        nodes: [
          node('ai.onnx.ml:DictVectorizer', ['x'], 'row', { string_vocabulary: ['a', 'b'] }),
          node('ai.onnx.ml:ZipMap', ['row'], 'y', { classlabels_int64s: [7, 9] }),
        ],
        outputs: { y: 'sequence<map<int64,float32>>' },
      });
      const session = await open(t, model, options);
      const { y } = await session.run<Value>({ x: new Map([['b', 0.5]]) });
      assert.deepEqual(y, [
        new Map([
          [7n, 0],
          [9n, 0.5],
        ]),
      ]);
      await fails(() => session.run({ x: new Map([[1, 1]]) }), 'INVALID_INPUT', /"x".*string/);
    });

    test('a scalar may be fed with the shape [1]', async (t) => {
      const session = await open(t, identityModel('int64[]'), options);
      const { y } = await session.run({ x: new Tensor('int64', [16000]) });
      assert.deepEqual([y.dims, valuesOf(y)], [[], [16000n]]);
    });
  });
}

test('a tensor takes its type and dims from its data', () => {
  const summary = ({ type, dims, size, location }: Tensor) => [type, dims, size, location];
  assert.deepEqual(summary(new Tensor(new Int16Array(6), [2, 3])), ['int16', [2, 3], 6, 'cpu']);
  assert.deepEqual(summary(new Tensor(new Uint8ClampedArray(2))), ['uint8', [2], 2, 'cpu']);
  assert.deepEqual(new Tensor([true, false]).data, Uint8Array.of(1, 0));
  assert.equal(new Tensor('int4', new Uint8Array(2), [3]).size, 3);
});

test('reshape shares the data, and dispose forgets it', async () => {
  const tensor = new Tensor('float32', [1, 2, 3, 4]);
  assert.equal(tensor.reshape([2, 2]).data, await tensor.getData());
  await fails(() => tensor.reshape([3]), 'INVALID_INPUT', /need 3 values.*has 4/);
  tensor.dispose();
  assert.equal(tensor.location, 'none');
  await fails(() => tensor.data, 'RELEASED', /disposed/);
});

test('float16 data is a Float16Array where the host has one', () => {
  const { data } = new Tensor('float16', Uint16Array.of(0x3c00));
  assert.equal(data[0], 'Float16Array' in globalThis ? 1 : 0x3c00);
  assert.equal(new Tensor('float16', data).data.buffer, data.buffer);
});

test("onnxruntime's tensors are instances of Tensor, and plain objects are not", () => {
  assert.ok(new PeerTensor('float32', [1]) instanceof Tensor);
  assert.ok(!(floats(1) instanceof Tensor));
});

test('fromImage scales and orders the channels', async () => {
  const data = Uint8ClampedArray.of(255, 0, 51, 255, 0, 102, 0, 255);
  const image = { data, width: 2, height: 1, colorSpace: 'srgb' } as const;
  const planar = await Tensor.fromImage(image);
  assert.deepEqual(
    [planar.dims, planar.data],
    [[1, 3, 1, 2], Float32Array.of(1, 0, 0, 0.4, 0.2, 0)],
  );
  const options = { tensorFormat: 'BGR', tensorLayout: 'NHWC', dataType: 'uint8' } as const;
  const packed = await Tensor.fromImage(image, options);
  assert.deepEqual(
    [packed.dims, valuesOf(packed)],
    [
      [1, 1, 2, 3],
      [51, 0, 255, 0, 102, 0],
    ],
  );
});
