// Makes up inputs for a model that the page knows nothing about.
import type { ValueMetadata } from 'sanderling';

export interface Feed {
  type: keyof typeof FILLERS;
  data: ReturnType<(typeof FILLERS)[keyof typeof FILLERS]>;
  dims: number[];
}

const HALF_IN_FLOAT16 = 0x3800;

// Integers are ones, which are valid as token ids, masks and lengths alike.
const FILLERS = {
  float16: (size: number) => new Uint16Array(size).fill(HALF_IN_FLOAT16),
  float32: (size: number) => new Float32Array(size).map(Math.random),
  float64: (size: number) => new Float64Array(size).map(Math.random),
  int8: (size: number) => new Int8Array(size).fill(1),
  int16: (size: number) => new Int16Array(size).fill(1),
  int32: (size: number) => new Int32Array(size).fill(1),
  int64: (size: number) => new BigInt64Array(size).fill(1n),
  uint8: (size: number) => new Uint8Array(size).map(() => 256 * Math.random()),
  uint16: (size: number) => new Uint16Array(size).fill(1),
  uint32: (size: number) => new Uint32Array(size).fill(1),
  uint64: (size: number) => new BigUint64Array(size).fill(1n),
  bool: (size: number) => new Uint8Array(size),
  string: (size: number) => new Array<string>(size).fill('text'),
};

/** The shape of a value, with a name for each size that the model leaves open. */
export function namedShape(value: ValueMetadata): (number | string)[] {
  if (!value.isTensor) return [];
  return value.shape.map((size, axis) =>
    size === '' || (typeof size === 'number' && size < 0) ? `${value.name}[${axis}]` : size,
  );
}

/** A first choice for an open size, by what its name suggests. */
export function likelySize(name: string): number {
  if (/height|width|^[hw]$/i.test(name)) return 224;
  return /seq|length|token/i.test(name) ? 32 : 1;
}

export function makeFeeds(
  inputs: readonly ValueMetadata[],
  sizeOf: (name: string) => number,
): Record<string, Feed> {
  const entries = inputs.map((input) => {
    if (!input.isTensor || !(input.type in FILLERS)) {
      throw new Error(`This page cannot make up a value for the input "${input.name}".`);
    }
    const type = input.type as Feed['type'];
    const dims = namedShape(input).map((size) => (typeof size === 'string' ? sizeOf(size) : size));
    return [input.name, { type, dims, data: FILLERS[type](dims.reduce((a, b) => a * b, 1)) }];
  });
  return Object.fromEntries(entries);
}
