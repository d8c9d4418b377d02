// The sizes that a model leaves open, and a first choice for each with which it is likely to run.
import type { Explanation, ValueMetadata } from 'sanderling';

import { typeText } from './tensors.js';

// A multiple of 32, which detectors need.
const PICTURE_SIDE = 224;
const TOKENS = 32;
// A sliding cache has all its rows from the start. These hold the window of Gemma 3, and the tokens.
const SLIDING_WINDOW = 1024 + TOKENS;
const SECOND_OF_SOUND = 16000;
// The frame of a streaming model of sound, and longer than any window that one is likely to take.
const SIGNAL_LENGTH = 512;

/** The shape of a value, with a name for each open size. An unnamed one is named for its place. */
export function namedShape({ name, shape }: ValueMetadata): (number | string)[] {
  return shape.map((size, axis) => (size === '?' ? `${name}[${axis}]` : size));
}

export function declaredType(value: ValueMetadata): string {
  const { isTensor, kind, type } = value;
  return isTensor ? typeText(type, namedShape(value)) : `${kind} of ${type}`;
}

/** Whether the input is what a model remembers of earlier runs. */
export function isMemory({ name }: ValueMetadata): boolean {
  return /^past|cache$|(^|_)state|^[hc]0?$/i.test(name) && !/hidden_states/.test(name);
}

/** By the names of `namedShape`. */
export function likelySizes(
  inputs: readonly ValueMetadata[],
  { values }: Explanation,
): Map<string, number> {
  const stated = inputs.find(({ name }) => name === 'input_ids')?.shape.at(-1);
  const tokens = typeof stated === 'number' ? stated : TOKENS;
  const sizes = new Map<string, number>();
  for (const input of inputs.filter(({ isTensor }) => isTensor)) {
    for (const [axis, size] of namedShape(input).entries()) {
      if (typeof size === 'number' || sizes.has(size)) continue;
      const isCache = input.name.startsWith('past');
      sizes.set(size, isCache ? cacheSize(input, axis, values) : likelySize(input, axis, tokens));
    }
  }
  return sizes;
}

/** A decoder starts with no rows in its cache. The size of a head shows in the cache that it gives. */
function cacheSize({ name, shape }: ValueMetadata, axis: number, values: Explanation['values']) {
  if (/sliding/.test(String(shape[axis]))) return SLIDING_WINDOW;
  if (axis > 0 && axis === shape.length - 2) return 0;
  const inferred = values[name.replace(/^past(_key_values)?/, 'present')]?.shape?.[axis];
  return typeof inferred === 'number' ? inferred : 1;
}

function likelySize(input: ValueMetadata, axis: number, tokens: number): number {
  const { shape, type } = input;
  const name = String(shape[axis]);
  if (/batch/i.test(name) || isMemory(input)) return 1;
  if (/height|width|^[hw]$/i.test(name)) return PICTURE_SIDE;
  if (/channel|^c$/i.test(name)) return shape.length === 4 ? 3 : 1;
  if (/seq|token/i.test(name)) return tokens;
  if (axis === 0 && shape.length > 1) return 1;
  if (shape.length === 4 || (shape.length === 3 && shape.includes(3))) return PICTURE_SIDE;
  if (!type.startsWith('float')) return axis === 0 ? 1 : tokens;
  if (/sample|audio|wave/i.test(`${input.name} ${name}`)) return SECOND_OF_SOUND;
  return axis === 0 ? 1 : shape.length === 2 ? SIGNAL_LENGTH : tokens;
}
