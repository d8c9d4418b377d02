/** NumPy's `.npy` files, little-endian and in row-major order. */

import { bytesOf, countOf, LAYOUTS } from '../element_types.js';
import type { ElementType, TensorLike } from '../element_types.js';
import { concatenate } from './protobuf.js';

const MAGIC = Uint8Array.from('\x93NUMPY', (letter) => letter.charCodeAt(0));
const ALIGNMENT = 64;

const CODES = new Map<ElementType, string>([
  ['bool', 'b1'],
  ['float16', 'f2'],
  ['float32', 'f4'],
  ['float64', 'f8'],
  ['int8', 'i1'],
  ['int16', 'i2'],
  ['int32', 'i4'],
  ['int64', 'i8'],
  ['uint8', 'u1'],
  ['uint16', 'u2'],
  ['uint32', 'u4'],
  ['uint64', 'u8'],
]);

export function fitsNpy(type: ElementType): boolean {
  return CODES.has(type);
}

export function decodeNpy(bytes: Uint8Array): TensorLike {
  if (bytes.length < 12 || MAGIC.some((byte, index) => bytes[index] !== byte)) {
    throw new Error('it is not in the .npy format');
  }
  const view = new DataView(bytes.buffer, bytes.byteOffset);
  const [start, length] =
    bytes[6] === 1 ? [10, view.getUint16(8, true)] : [12, view.getUint32(8, true)];
  const header = new TextDecoder().decode(bytes.subarray(start, start + length));
  const descriptor = /'descr':\s*'([^']*)'/.exec(header)?.[1];
  const shape = /'shape':\s*\(([\d,\s]*)\)/.exec(header)?.[1];
  if (descriptor === undefined || shape === undefined) throw new Error('its header is damaged');
  const [type] = [...CODES].find(([, code]) => descriptor.replace(/^[<|=]/, '') === code) ?? [];
  if (!type) throw new Error(`its dtype ${JSON.stringify(descriptor)} is not supported`);
  if (/'fortran_order':\s*True/.test(header)) {
    throw new Error('it is in Fortran order: save numpy.ascontiguousarray(array)');
  }
  const dims = (shape.match(/\d+/g) ?? []).map(Number);
  if (![...dims, countOf(dims)].every(Number.isSafeInteger)) {
    throw new Error('its shape is too large');
  }
  const { array } = LAYOUTS[type];
  const body = concatenate([bytes.subarray(start + length)]);
  if (body.length !== countOf(dims) * array.BYTES_PER_ELEMENT) {
    throw new Error(`its ${body.length} bytes of data do not fit ${type}[${dims.join()}]`);
  }
  return { type, dims, data: new array(body.buffer) };
}

/** For a tensor whose type `fitsNpy`. */
export function encodeNpy({ type, dims, data }: TensorLike): Uint8Array {
  const shape = dims.map((size) => `${size},`).join(' ');
  const fields = `{'descr': '<${CODES.get(type)}', 'fortran_order': False, 'shape': (${shape})}`;
  const preamble = MAGIC.length + 4;
  const length = Math.ceil((preamble + fields.length + 1) / ALIGNMENT) * ALIGNMENT - preamble;
  return concatenate([
    MAGIC,
    Uint8Array.of(1, 0, length & 0xff, length >> 8),
    new TextEncoder().encode(`${fields.padEnd(length - 1)}\n`),
    bytesOf(data as ArrayBufferView),
  ]);
}
