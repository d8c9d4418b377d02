import assert from 'node:assert/strict';
import { test } from 'node:test';

import type { ElementType, TensorData } from '../../js/element_types.js';
import { elementsOf } from '../../js/formats/elements.js';
import { decodeNpy, encodeNpy } from '../../js/formats/npy.js';
import { decodeValue, encodeTensor } from '../../js/formats/onnx_values.js';
import { findDifference } from '../../js/testing/compare.js';
import { floats } from './support/models.js';

test('narrow types decode to the values that their specifications give', () => {
  const decode = (type: ElementType, size: number, data: TensorData) =>
    Array.from(elementsOf({ type, dims: [size], data }));
  const bytes = (...values: number[]) => Uint8Array.from(values);
  assert.deepEqual(decode('float16', 3, Uint16Array.of(0x7bff, 1, 0xfc00)), [
    65504,
    2 ** -24,
    -Infinity,
  ]);
  assert.deepEqual(decode('bfloat16', 2, Uint16Array.of(0x3fc0, 0x7fc0)), [1.5, NaN]);
  assert.deepEqual(decode('float8e4m3fn', 3, bytes(0x7e, 0xff, 1)), [448, NaN, 2 ** -9]);
  assert.deepEqual(decode('float8e4m3fnuz', 2, bytes(0x7f, 0x80)), [240, NaN]);
  assert.deepEqual(decode('float8e5m2', 2, bytes(0x7b, 0x7c)), [57344, Infinity]);
  assert.deepEqual(decode('float8e5m2fnuz', 1, bytes(0xff)), [-57344]);
  assert.deepEqual(decode('float8e8m0', 2, bytes(128, 255)), [2, NaN]);
  assert.deepEqual(decode('float4e2m1', 2, bytes(0x97)), [6, -0.5]);
  assert.deepEqual(decode('int4', 3, bytes(0x78, 0x0f)), [-8, 7, -1]);
  assert.deepEqual(decode('int2', 4, bytes(0b11100100)), [0, 1, -2, -1]);
});

test('the comparison is exact for all but finite floats', () => {
  const longs = (value: bigint) => ({
    type: 'int64' as const,
    dims: [1],
    data: BigInt64Array.of(value),
  });
  assert.equal(findDifference(floats(NaN, Infinity, 1.0005), floats(NaN, Infinity, 1)), undefined);
  for (const [got, want] of [
    [NaN, 1],
    [1, NaN],
    [1e38, Infinity],
    [1.002, 1],
  ]) {
    assert.match(findDifference(floats(got), floats(want)) ?? '', /1 of 1 elements/);
  }
  assert.ok(findDifference(floats(5, Infinity), floats(1, Infinity), { scaled: 0.1 }));
  assert.ok(findDifference(longs(2n ** 60n), longs(2n ** 60n + 1n)));
  assert.match(findDifference([floats(1)], [floats(2)]) ?? '', /^item 0/);
  assert.match(findDifference(new Map([['a', 1]]), new Map([['a', 2]])) ?? '', /key "a"/);
  assert.ok(findDifference(null, floats()));
});

test('a header as NumPy writes it is read', () => {
  const header = "{'descr': '<i2', 'fortran_order': False, 'shape': (1, 2), }".padEnd(117) + '\n';
  const file = (text: string) => Buffer.from(`\x93NUMPY\x01\0v\0${text}\x01\0\xff\xff`, 'latin1');
  assert.deepEqual(decodeNpy(file(header)), {
    type: 'int16',
    dims: [1, 2],
    data: Int16Array.of(1, -1),
  });
  assert.deepEqual(decodeNpy(file(header.replace('<', '>'))).data, Int16Array.of(256, -1));
  assert.throws(() => decodeNpy(file(header.replace('i2', 'c8'))), /dtype "<c8"/);
});

test('a damaged file gives a plain error, or a tensor whose data fits its dims', () => {
  const tensor = { ...floats(1, 2, 3, 4, 5, 6), dims: [2, 3] };
  const formats = [
    [encodeNpy(tensor), decodeNpy],
    [encodeTensor(tensor), (bytes: Uint8Array) => decodeValue(bytes, 'tensor')],
  ] as const;
  for (const [file, decode] of formats) {
    assert.deepEqual(decode(file), tensor);
    const damaged = [...file.keys()].flatMap((place) => [
      file.subarray(0, place),
      ...[0, 0x39, 0x7f, 0xff].map((byte) => file.with(place, byte)),
    ]);
    for (const bytes of damaged) {
      try {
        const { data, dims } = decode(bytes);
        assert.equal(
          data.length,
          dims.reduce((product, size) => product * size, 1),
        );
      } catch (error) {
        assert.equal((error as Error).constructor, Error, String(error));
      }
    }
  }
});

test('a size that no number holds exactly is refused, even in an empty .npy', () => {
  const file = encodeNpy({ ...floats(), dims: [0, 2 ** 60] });
  assert.throws(() => decodeNpy(file), /shape is too large/);
});
