// Makes up the values of an input, or repeats those that the visitor has typed.
import type { TensorLike, ValueMetadata } from 'sanderling';

import type { Task } from '../status.js';
import { toFloat16 } from './float16.js';
import { isMemory } from './sizes.js';
import { forEachIndex } from './slices.js';
import { ARRAYS, countOf, typeText } from './tensors.js';

// The engine's memory has 32-bit addresses, and must hold more than one input.
const MOST_ELEMENTS = 2 ** 28;

type Type = keyof typeof ARRAYS;
type Element = number | bigint | string;

export function canMakeUp({ isTensor, type }: ValueMetadata): boolean {
  return isTensor && type in ARRAYS;
}

/** The values of an input for which none are typed, as they would be typed. Undefined means noise. */
export function likelyValues(input: ValueMetadata): string | undefined {
  if (input.type === 'string') return 'text';
  if (input.type === 'bool' || isMemory(input)) return '0';
  if (/^(sr|sampl(e|ing)_rate)$/i.test(input.name)) return '16000';
  // Ones are valid as token ids, masks and lengths alike.
  return /^(float|uint8)/.test(input.type) ? undefined : '1';
}

export function noiseLimit({ type }: ValueMetadata): number {
  return type === 'uint8' ? 255 : 1;
}

/** For an input that `canMakeUp`. The values in `typed` are repeated until the tensor is full. */
export async function makeUp(
  input: ValueMetadata,
  dims: number[],
  typed: string,
  task: Task,
): Promise<TensorLike> {
  const type = input.type as Type;
  const count = countOf(dims);
  if (count > MOST_ELEMENTS) {
    throw new Error(`"${input.name}" would be ${typeText(type, dims)}, which is too large.`);
  }
  const words = (typed || likelyValues(input))?.split(type === 'string' ? /,\s*/ : /[\s,[\]]+/);
  const values = words?.filter(Boolean).map((word) => parse(word, input));
  if (typed && values && (values.length === 0 || count % values.length !== 0)) {
    throw new Error(
      `${values.length} values cannot be repeated to fill "${input.name}", ` +
        `which is ${typeText(type, dims)}.`,
    );
  }
  const limit = noiseLimit(input);
  const encode = type === 'float16' ? toFloat16 : Number;
  const data = new ARRAYS[type](count);
  const elements: Record<number, Element> = data;
  await forEachIndex(count, `Making up "${input.name}"`, task, (index) => {
    elements[index] = values ? values[index % values.length] : encode(limit * noise(index));
  });
  return { type, dims, data };
}

/** The element as the input's array holds it. */
function parse(word: string, { name, type }: ValueMetadata): Element {
  if (type === 'string') return word;
  if (type === 'bool' && /^(true|false|0|1)$/i.test(word)) return Number(/true|1/i.test(word));
  if (type.startsWith('float') && !Number.isNaN(Number(word))) {
    return type === 'float16' ? toFloat16(Number(word)) : Number(word);
  }
  const [, unsigned, bits] = /^(u?)int(\d+)$/.exec(type) ?? [];
  if (bits && /^-?\d+$/.test(word)) {
    const whole = BigInt(word);
    const fits = whole === (unsigned ? BigInt.asUintN : BigInt.asIntN)(Number(bits), whole);
    if (fits) return bits === '64' ? whole : Number(whole);
  }
  throw new Error(`"${name}" takes values of type ${type}, and "${word}" is none.`);
}

/** From 0 to 1, and the same at every press, so that outputs can be compared. */
function noise(index: number): number {
  const mixed = Math.imul(index + 1, 0x9e3779b1);
  return (Math.imul(mixed ^ (mixed >>> 15), 0x85ebca6b) >>> 8) / 2 ** 24;
}
