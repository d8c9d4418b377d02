/** The values of a tensor's elements, also of those that its array holds as bits. */

import { bytesOf, countOf, LAYOUTS } from '../element_types.js';
import type { ElementType, TensorLike } from '../element_types.js';

interface FloatFormat {
  readonly mantissa: number;
  readonly bias: number;
  /** How NaN is written: as in IEEE 754, as all ones, as negative zero, or not at all. */
  readonly nan: 'ieee' | 'ones' | 'sign' | 'none';
}

const FLOAT_FORMATS: Partial<Record<ElementType, FloatFormat>> = {
  float16: { mantissa: 10, bias: 15, nan: 'ieee' },
  bfloat16: { mantissa: 7, bias: 127, nan: 'ieee' },
  float8e4m3fn: { mantissa: 3, bias: 7, nan: 'ones' },
  float8e4m3fnuz: { mantissa: 3, bias: 8, nan: 'sign' },
  float8e5m2: { mantissa: 2, bias: 15, nan: 'ieee' },
  float8e5m2fnuz: { mantissa: 2, bias: 16, nan: 'sign' },
  float6e2m3: { mantissa: 3, bias: 1, nan: 'none' },
  float6e3m2: { mantissa: 2, bias: 3, nan: 'none' },
  float4e2m1: { mantissa: 1, bias: 1, nan: 'none' },
};

function decodeFloat(field: number, bits: number, { mantissa, bias, nan }: FloatFormat): number {
  const signBit = 1 << (bits - 1);
  const sign = field & signBit ? -1 : 1;
  const magnitude = field & (signBit - 1);
  const exponent = magnitude >> mantissa;
  const fraction = (magnitude & ((1 << mantissa) - 1)) / (1 << mantissa);
  if (nan === 'ieee' && exponent === (signBit - 1) >> mantissa) {
    return fraction === 0 ? sign * Infinity : NaN;
  }
  if ((nan === 'ones' && magnitude === signBit - 1) || (nan === 'sign' && field === signBit)) {
    return NaN;
  }
  return sign * (exponent === 0 ? 2 * fraction : 1 + fraction) * 2 ** (exponent - bias);
}

export function elementsOf({ type, data, dims }: TensorLike): ArrayLike<number | bigint | string> {
  const { bits } = LAYOUTS[type];
  const format = FLOAT_FORMATS[type];
  if (Array.isArray(data) || (!format && bits >= 8 && type !== 'float8e8m0')) return data;
  const bytes = bytesOf(data);
  return Float64Array.from({ length: countOf(dims) }, (_, index) => {
    const first = Math.floor((index * bits) / 8);
    const word = bytes[first] | (bytes[first + 1] << 8);
    const field = (word >> ((index * bits) % 8)) & ((1 << bits) - 1);
    if (format) return decodeFloat(field, bits, format);
    if (type === 'float8e8m0') return field === 0xff ? NaN : 2 ** (field - 127);
    return type.startsWith('int') ? (field << (32 - bits)) >> (32 - bits) : field;
  });
}
