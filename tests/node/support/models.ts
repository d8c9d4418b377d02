// Small models that several test files use.
import type { TensorLike } from '../../../js/element_types.js';
import { node, writeModel, type ExternalTensor } from './model_writer.js';

export function floats(...values: number[]): TensorLike {
  return { type: 'float32', dims: [values.length], data: Float32Array.from(values) };
}

export function count(value: number): TensorLike {
  return { type: 'int64', dims: [], data: BigInt64Array.of(BigInt(value)) };
}

/** `y = x * w` on vectors of any length. */
export function scaleModel(w: TensorLike | ExternalTensor = floats(2)): Uint8Array<ArrayBuffer> {
  return writeModel({
    inputs: { x: 'float32[n]' },
    initializers: { w },
    nodes: [node('Mul', ['x', 'w'], 'y')],
    outputs: { y: 'float32[n]' },
  });
}

/** `y = x`, for a value of this type. */
export function identityModel(type: string): Uint8Array<ArrayBuffer> {
  const nodes = [node('Identity', ['x'], 'y')];
  return writeModel({ opset: 25, irVersion: 13, inputs: { x: type }, nodes, outputs: { y: type } });
}

/** `y = x + trips`, one trip at a time, so that a run takes as long as a test wants. */
export function loopModel(): Uint8Array<ArrayBuffer> {
  const body = {
    inputs: { trip: 'int64[]', going: 'bool[]', sum: 'float32[n]' },
    nodes: [node('Add', ['sum', 'one'], 'next'), node('Identity', ['going'], 'still')],
    outputs: { still: 'bool[]', next: 'float32[n]' },
  };
  return writeModel({
    inputs: { trips: 'int64[]', x: 'float32[n]' },
    initializers: { one: floats(1) },
    nodes: [node('Loop', ['trips', '', 'x'], 'y', { body })],
    outputs: { y: 'float32[n]' },
  });
}

export const ENDLESS = count(Number.MAX_SAFE_INTEGER);

/** `y` is the sum of `size` copies of `x`, which are all in memory at once. */
export function hungryModel(): Uint8Array<ArrayBuffer> {
  return writeModel({
    inputs: { x: 'float32[1]', size: 'int64[1]' },
    nodes: [node('Expand', ['x', 'size'], 'wide'), node('ReduceSum', ['wide'], 'y')],
    outputs: { y: 'float32[1]' },
  });
}

export function hungryFeeds(elements: number): Record<string, TensorLike> {
  return { x: floats(1), size: { ...count(elements), dims: [1] } };
}

export const SQUARE_SIZE = 256;

/** `y = x @ w` with ones in `w`: enough work for several threads. */
export function squareModel(): Uint8Array<ArrayBuffer> {
  const type = `float32[${SQUARE_SIZE},${SQUARE_SIZE}]`;
  const data = new Float32Array(SQUARE_SIZE ** 2).fill(1);
  return writeModel({
    inputs: { x: type },
    initializers: { w: { type: 'float32', dims: [SQUARE_SIZE, SQUARE_SIZE], data } },
    nodes: [node('MatMul', ['x', 'w'], 'y')],
    outputs: { y: type },
  });
}
