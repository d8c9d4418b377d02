/** NumPy's `.npy` files. */

import { bytesOf, countOf, LAYOUTS } from '../element_types.js';
import type { ElementType, TensorLike } from '../element_types.js';
import { concatenate } from './protobuf.js';

const MAGIC = Uint8Array.from('\x93NUMPY', (letter) => letter.charCodeAt(0));
const ALIGNMENT = 64;
const LAST_CODE_POINT = 0x10ffff;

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

export function isNpy(bytes: Uint8Array): boolean {
  return MAGIC.every((byte, index) => bytes[index] === byte);
}

/** The elements of `body`, each `width` bytes, from column-major order to row-major. */
function transposed(body: Uint8Array, dims: readonly number[], width: number): Uint8Array {
  const result = new Uint8Array(body.length);
  const index = dims.map(() => 0);
  const steps = dims.map((_, axis) => width * countOf(dims.slice(0, axis)));
  for (let to = 0, from = 0; to < result.length; to += width) {
    for (let byte = 0; byte < width; byte++) result[to + byte] = body[from + byte];
    for (let axis = dims.length - 1; axis >= 0; axis--) {
      from += steps[axis];
      if (++index[axis] < dims[axis]) break;
      from -= steps[axis] * dims[axis];
      index[axis] = 0;
    }
  }
  return result;
}

/** Each string takes `width` bytes, of UTF-32 or of UTF-8, and is filled up with zeros. */
function decodeStrings(body: Uint8Array, width: number, isUnicode: boolean): string[] {
  return Array.from({ length: body.length / width }, (_, index) => {
    const bytes = body.slice(index * width, (index + 1) * width);
    const points = isUnicode ? Array.from(new Uint32Array(bytes.buffer)) : [];
    if (points.some((point) => point > LAST_CODE_POINT)) throw new Error('its text is damaged');
    const letters = points.map((point) => String.fromCodePoint(point));
    return (isUnicode ? letters.join('') : new TextDecoder().decode(bytes)).replace(/\0+$/, '');
  });
}

/** The type of a dtype such as `<f4`, the bytes of an element, and those that turn as one. */
function parseDtype(descriptor: string): { type: ElementType; width: number; word: number } {
  const code = descriptor.replace(/^[<>|=]/, '');
  if (/^[US][1-9]\d{0,8}$/.test(code)) {
    const word = code[0] === 'U' ? 4 : 1;
    return { type: 'string', width: word * Number(code.slice(1)), word };
  }
  const [type] = [...CODES].find((entry) => entry[1] === code) ?? [];
  if (type) return { type, width: Number(code[1]), word: Number(code[1]) };
  const remedy = code === 'O' ? ': save strings as array.astype(str)' : '';
  throw new Error(`its dtype ${JSON.stringify(descriptor)} is not supported${remedy}`);
}

export function decodeNpy(bytes: Uint8Array): TensorLike {
  if (bytes.length < 12 || !isNpy(bytes)) {
    throw new Error('it is not in the .npy format');
  }
  const view = new DataView(bytes.buffer, bytes.byteOffset);
  const [start, length] =
    bytes[6] === 1 ? [10, view.getUint16(8, true)] : [12, view.getUint32(8, true)];
  const header = new TextDecoder().decode(bytes.subarray(start, start + length));
  const descriptor = /'descr':\s*'([^']*)'/.exec(header)?.[1];
  const shape = /'shape':\s*\(([\d,\s]*)\)/.exec(header)?.[1];
  if (descriptor === undefined || shape === undefined) throw new Error('its header is damaged');
  const { type, width, word } = parseDtype(descriptor);
  const dims = (shape.match(/\d+/g) ?? []).map(Number);
  if (![...dims, countOf(dims)].every(Number.isSafeInteger)) {
    throw new Error('its shape is too large');
  }
  let body: Uint8Array = concatenate([bytes.subarray(start + length)]);
  if (body.length !== countOf(dims) * width) {
    throw new Error(`its ${body.length} bytes of data do not fit ${type}[${dims.join()}]`);
  }
  if (descriptor.startsWith('>')) {
    for (let at = 0; at < body.length; at += word) body.subarray(at, at + word).reverse();
  }
  if (/'fortran_order':\s*True/.test(header)) body = transposed(body, dims, width);
  if (type === 'string') return { type, dims, data: decodeStrings(body, width, word > 1) };
  return { type, dims, data: new LAYOUTS[type].array(body.buffer) };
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
