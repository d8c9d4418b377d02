// A model that shows what a picture has become, and a plain account of what it should be.
import type { PictureOptions } from 'sanderling';

import { node, writeModel } from './model_writer.js';

export interface Pixels {
  data: Uint8Array | Uint8ClampedArray;
  width: number;
  height: number;
}

/** Gives its input `x`, of the type `port`, back as `y`. */
export function echoModel(port: string): Uint8Array<ArrayBuffer> {
  const nodes = [node('Identity', ['x'], 'y')];
  return writeModel({ inputs: { x: port }, nodes, outputs: { y: port } });
}

/** As `echoModel`, but as one row of floats, and through a convolution, which a GPU takes. */
export function gpuEchoModel(port: string): Uint8Array<ArrayBuffer> {
  return writeModel({
    inputs: { x: port },
    initializers: {
      shape: { type: 'int64', data: BigInt64Array.of(1n, 1n, 1n, -1n), dims: [4] },
      filter: { type: 'float32', data: Float32Array.of(0, 1, 0), dims: [1, 1, 1, 3] },
    },
    nodes: [
      node('Cast', ['x'], 'floats', { to: 1 }),
      node('Reshape', ['floats', 'shape'], 'row'),
      node('Conv', ['row', 'filter'], 'y', { pads: [0, 1, 0, 1] }),
    ],
    outputs: { y: 'float32' },
  });
}

export function noise(width: number, height: number, depth = 4): Pixels {
  const byte = (_: unknown, index: number) => Math.imul(index + 1, (index + 7) * 0x9e3779b1) >>> 24;
  return { data: Uint8Array.from({ length: width * height * depth }, byte), width, height };
}

/** The share of each of `size` pixels in a tensor's pixel that is `step` wide, around `centre`. */
function shares(size: number, centre: number, step: number): number[] {
  const heights = Array.from({ length: size }, (_, index) =>
    Math.max(Math.max(step, 1) - Math.abs(index + 0.5 - centre), 0),
  );
  const total = heights.reduce((sum, height) => sum + height);
  return heights.map((height) => height / total);
}

/** The bytes of `pixels` at another size, as planes of red, green and blue. Bars are NaN. */
export function resized(
  pixels: Pixels,
  width: number,
  height: number,
  fit?: PictureOptions['fit'],
) {
  const depth = pixels.data.length / pixels.width / pixels.height;
  const scales = [width / pixels.width, height / pixels.height];
  const axis = (size: number, outputs: number) => {
    let shown = outputs;
    if (fit === 'cover') shown = size * Math.max(...scales);
    if (fit === 'contain') shown = Math.max(Math.round(size * Math.min(...scales)), 1);
    const start = fit === 'contain' ? (outputs - shown) >> 1 : (outputs - shown) / 2;
    return Array.from({ length: outputs }, (_, index) => {
      const centre = ((index + 0.5 - start) * size) / shown;
      return centre < 0 || centre > size ? [NaN] : shares(size, centre, size / shown);
    });
  };
  const [columns, rows] = [axis(pixels.width, width), axis(pixels.height, height)];
  const weigh = (weights: number[], value: (index: number) => number) =>
    weights.reduce((sum, weight, index) => (weight === 0 ? sum : sum + weight * value(index)), 0);
  return [0, 1, 2].flatMap((channel) => {
    const byte = (x: number, y: number) =>
      pixels.data[(y * pixels.width + x) * depth + (depth === 1 ? 0 : channel)];
    return rows.flatMap((row) =>
      columns.map((column) => weigh(row, (y) => weigh(column, (x) => byte(x, y)))),
    );
  });
}

/** It is NaN unless the lengths agree. */
export function largestDifference(found: ArrayLike<unknown>, expected: ArrayLike<number>): number {
  if (found.length !== expected.length) return NaN;
  const gaps = Array.from(found, (value, index) => Math.abs(Number(value) - expected[index]));
  return gaps.reduce((most, gap) => Math.max(most, gap), 0);
}
