/**
 * Mutates `.npy` files. The reader must refuse each with a plain Error of its own, or give a tensor
 * whose data fits its shape and that survives being written and read again.
 *
 *     npy_fuzzer.ts SEED RUNS SECONDS
 */

import assert from 'node:assert/strict';

import { bytesOf, countOf, LAYOUTS } from '../../js/element_types.js';
import type { ElementType, TensorLike } from '../../js/element_types.js';
import { decodeNpy, encodeNpy, fitsNpy } from '../../js/formats/npy.js';
import { below, fuzzFiles, pick } from './byte_fuzzing.js';

const WORDS = [
  ...["'descr': ", "'shape': ", "'fortran_order': True", "'>f4'", "'|O'", "'<U3'", "'|b1'"],
  ...['(', ')', ',', ' ', '0', '0, ', '-1', '1e3', '4294967296, ', '9'.repeat(400), '\x1b[2J'],
].map((word) => Buffer.from(word, 'latin1'));

const TYPES = (Object.keys(LAYOUTS) as ElementType[]).filter(fitsNpy);

function drawFile(): Uint8Array {
  const type = pick(TYPES);
  const dims = Array.from({ length: below(4) }, () => below(4));
  const { array } = LAYOUTS[type];
  const data = new array(new ArrayBuffer(countOf(dims) * array.BYTES_PER_ELEMENT));
  return encodeNpy({ type, dims, data });
}

function mutate(file: Uint8Array): Uint8Array {
  const at = below(file.length + 1);
  if (below(8) === 0) return file.subarray(0, at);
  const patch = below(2) === 0 ? pick(WORDS) : Uint8Array.of(below(256));
  const removed = below(2) === 0 ? patch.length : below(3);
  const mutant = Buffer.concat([file.subarray(0, at), patch, file.subarray(at + removed)]);
  // Most changes of length would otherwise end at the first check.
  if (mutant.length >= 10 && at >= 10 && below(2) === 0) {
    mutant.writeUInt16LE((mutant.readUInt16LE(8) + patch.length - removed) & 0xffff, 8);
  }
  return mutant;
}

function check(file: Uint8Array): void {
  let tensor: TensorLike;
  try {
    tensor = decodeNpy(file);
  } catch (error) {
    assert.equal((error as Error).constructor, Error, String(error));
    assert.doesNotMatch((error as Error).message, /Infinity|NaN|undefined/);
    return;
  }
  assert.ok(tensor.dims.every(Number.isSafeInteger), 'a size is no integer');
  if (tensor.type === 'string') return assert.equal(tensor.data.length, countOf(tensor.dims));
  assert.equal(
    bytesOf(tensor.data as ArrayBufferView).length * 8,
    countOf(tensor.dims) * LAYOUTS[tensor.type].bits,
  );
  assert.deepEqual(decodeNpy(encodeNpy(tensor)), tensor);
}

fuzzFiles('.npy', drawFile, mutate, check);
