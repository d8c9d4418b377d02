/** Gives an array the type that a model wants. NumPy's defaults are seldom those. */

import { LAYOUTS } from '../element_types.js';
import type { ElementType, TensorLike } from '../element_types.js';
import { elementsOf } from '../formats/elements.js';
import { fitsNpy } from '../formats/npy.js';

/** The bits of the nearest float16, with halves going to the even one. */
function float16Bits(value: number): number {
  if (Number.isNaN(value)) return 0x7e00;
  const sign = value < 0 || Object.is(value, -0) ? 0x8000 : 0;
  const magnitude = Math.min(Math.abs(value), 2 ** 16);
  const exponent = Math.max(Math.floor(Math.log2(magnitude)), -14);
  // Doubles from 2^52 on are whole, so the sum rounds.
  const places = magnitude * 2 ** (10 - exponent) + 2 ** 52 - 2 ** 52;
  return sign | (((exponent + 14) << 10) + places);
}

function encode(type: ElementType, value: number | bigint): number | bigint {
  if (type === 'float16') return float16Bits(Number(value));
  if (type === 'bool') return value ? 1 : 0;
  if (!type.endsWith('int64')) return Number(value);
  return typeof value === 'bigint' || Number.isInteger(value) ? BigInt(value) : 0n;
}

export function isConvertible(from: ElementType, to: ElementType): boolean {
  return from !== to && fitsNpy(from) && fitsNpy(to);
}

/** One float may round to another. Any other element must keep its value. */
export function convert(tensor: TensorLike, type: ElementType): TensorLike {
  const values = elementsOf(tensor) as ArrayLike<number | bigint>;
  const data = LAYOUTS[type].array.from(values, ((value: number) => encode(type, value)) as never);
  const result = { type, dims: tensor.dims, data };
  if (tensor.type.startsWith('float') && type.startsWith('float')) return result;
  const converted = elementsOf(result) as typeof values;
  for (let index = 0; index < values.length; index++) {
    // These compare a bigint with a number exactly.
    if (converted[index] <= values[index] && converted[index] >= values[index]) continue;
    throw new Error(`the model wants ${type}, which cannot hold its element ${values[index]}`);
  }
  return result;
}
