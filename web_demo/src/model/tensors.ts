// Reads tensors, whichever engine made them.
import type { TensorLike } from 'sanderling';

import { fromFloat16 } from './float16.js';

export type Tensors = Record<string, TensorLike>;

/** The types that this page can read and write. */
export const ARRAYS = {
  float16: Uint16Array,
  float32: Float32Array,
  float64: Float64Array,
  int8: Int8Array,
  int16: Int16Array,
  int32: Int32Array,
  int64: BigInt64Array,
  uint8: Uint8Array,
  uint16: Uint16Array,
  uint32: Uint32Array,
  uint64: BigUint64Array,
  bool: Uint8Array,
  string: Array<string>,
};

export function countOf(dims: readonly number[]): number {
  return dims.reduce((count, size) => count * size, 1);
}

/** As in `float32[1, 3, height, width]`. */
export function typeText(type: string, dims: readonly (number | string)[]): string {
  return `${type}[${dims.join(', ')}]`;
}

export function elementReader({
  type,
  data,
}: TensorLike): (index: number) => number | bigint | string {
  if (type !== 'float16' || Array.isArray(data)) return (index) => data[index];
  const bits = new Uint16Array(data.buffer, data.byteOffset, data.length);
  return (index) => fromFloat16(bits[index]);
}
