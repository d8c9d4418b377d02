/** Between pictures and tensors, with the options and defaults of onnxruntime-web. */

import { host } from '#host';
import type { TensorLike } from './element_types.js';
import { readFailure } from './loading/source.js';
import { warnOnce } from './log.js';
import { invalidInput, quoteAll } from './messages.js';

export type ImageSource = ImageData | CanvasImageSource | string;

type PerChannel = number | readonly number[];

export interface ToImageOptions {
  /** The order of the tensor's channels. By default `'RGB'`. A mask goes into each. */
  format?: 'RGB' | 'RGBA' | 'BGR' | 'RBG';
  /** By default `'NCHW'`. */
  tensorLayout?: 'NCHW' | 'NHWC';
  /** An element is `(byte + bias) / mean`. By default `bias` is 0 and `mean` is 255. */
  norm?: { bias?: PerChannel; mean?: PerChannel };
}

export interface FromImageOptions extends Omit<ToImageOptions, 'format'> {
  tensorFormat?: ToImageOptions['format'];
  /** `'uint8'` keeps the bytes as they are. By default `'float32'`. */
  dataType?: 'float32' | 'uint8';
  resizedWidth?: number;
  resizedHeight?: number;
  /** Changes nothing, like `height`. */
  width?: number;
  height?: number;
}

interface Channel {
  /** Its place in an RGBA pixel. */
  readonly byte: number;
  /** Pixel `i` is element `first + i * stride` of the tensor. */
  readonly first: number;
  readonly stride: number;
  readonly bias: number;
  readonly mean: number;
}

function channelsOf(pixels: number, options: ToImageOptions): Channel[] {
  const { tensorLayout, norm } = options;
  const format = options.format ?? 'RGB';
  const unknown = Object.keys(norm ?? {}).filter((name) => name !== 'bias' && name !== 'mean');
  if (unknown.length > 0) {
    const meaning = 'an element is (byte + bias) / mean';
    warnOnce({}, `the option norm has ${quoteAll(unknown)}, which changes nothing: ${meaning}`);
  }
  const interleaved = tensorLayout === 'NHWC';
  return [...format].map((letter, index) => {
    const byte = 'RGBA'.indexOf(letter);
    const pick = (value?: PerChannel) => (typeof value === 'number' ? value : value?.[byte]);
    return {
      byte,
      first: interleaved ? index : index * pixels,
      stride: interleaved ? format.length : 1,
      bias: pick(norm?.bias) ?? 0,
      mean: pick(norm?.mean) ?? 255,
    };
  });
}

/** Browsers make no bitmap of an SVG file, and draw one only through an element. */
async function decodeSvg(file: Blob): Promise<HTMLImageElement> {
  if (typeof Image !== 'function') throw new Error('only a page can draw an SVG');
  const image = new Image();
  image.src = URL.createObjectURL(file);
  await image.decode().finally(() => URL.revokeObjectURL(image.src));
  return image;
}

async function download(location: string): Promise<ImageBitmap | HTMLImageElement> {
  try {
    const response = await fetch(host.resolve(location));
    if (!response.ok) throw new Error(`the server answered ${response.status}`);
    const blob = await response.blob();
    return await (blob.type.startsWith('image/svg') ? decodeSvg(blob) : createImageBitmap(blob));
  } catch (error) {
    throw readFailure(location, error);
  }
}

async function pixelsOf(image: ImageSource, options: FromImageOptions): Promise<ImageData> {
  const { resizedWidth, resizedHeight } = options;
  if (typeof image === 'object' && 'data' in image && !resizedWidth && !resizedHeight) return image;
  if (typeof OffscreenCanvas !== 'function') {
    throw invalidInput('this host has no canvas, so an image must be ImageData of the right size');
  }
  const bitmap = await (typeof image === 'string' ? download(image) : createImageBitmap(image));
  const [width, height] = [resizedWidth ?? bitmap.width, resizedHeight ?? bitmap.height];
  const canvas = new OffscreenCanvas(width, height);
  const context = canvas.getContext('2d') as OffscreenCanvasRenderingContext2D;
  context.drawImage(bitmap, 0, 0, width, height);
  if ('close' in bitmap) bitmap.close();
  return context.getImageData(0, 0, width, height);
}

export async function fromImage(
  image: ImageSource,
  options: FromImageOptions,
): Promise<TensorLike> {
  const { data: bytes, width, height } = await pixelsOf(image, options);
  const { tensorFormat: format, tensorLayout } = options;
  const type = options.dataType ?? 'float32';
  const pixels = width * height;
  const norm = type === 'uint8' ? { mean: 1 } : options.norm;
  const channels = channelsOf(pixels, { format, tensorLayout, norm });
  const depth = channels.length;
  const data = new (type === 'uint8' ? Uint8Array : Float32Array)(pixels * depth);
  for (const { byte, first, stride, bias, mean } of channels) {
    for (let i = 0; i < pixels; i++) data[first + i * stride] = (bytes[4 * i + byte] + bias) / mean;
  }
  const dims = tensorLayout === 'NHWC' ? [1, height, width, depth] : [1, depth, height, width];
  return { type, data, dims };
}

/** The channels, rows and columns of a tensor. A mask may lack its first axes. */
function sizesOf(dims: readonly number[], layout: ToImageOptions['tensorLayout']): number[] {
  const isChannelsLast = layout ? layout === 'NHWC' : dims[3] === 1 && dims[1] > 4;
  if (dims.length === 4) return isChannelsLast ? [dims[3], dims[1], dims[2]] : dims.slice(1);
  if (dims.length === 2 || (dims.length === 3 && dims[0] === 1)) return [1, ...dims.slice(-2)];
  return dims.length === 3 && dims[2] === 1 ? [1, dims[0], dims[1]] : [];
}

export function toImageData({ type, data, dims }: TensorLike, options: ToImageOptions): ImageData {
  const [depth, height, width] = sizesOf(dims, options.tensorLayout);
  const pixels = width * height;
  const channels = channelsOf(pixels, {
    ...options,
    format: options.format ?? (depth === 4 ? 'RGBA' : 'RGB'),
    norm: options.norm ?? (type === 'uint8' ? { mean: 1 } : undefined),
  }).map((channel) => (depth === 1 ? { ...channel, first: 0, stride: 1 } : channel));
  if (depth !== 1 && depth !== channels.length) {
    throw invalidInput(`the dims [${dims.join()}] are no image of ${channels.length} channels`);
  }
  if (typeof ImageData !== 'function') throw invalidInput('this host has no ImageData');
  const bytes = new Uint8ClampedArray(4 * pixels).fill(255);
  for (const { byte, first, stride, bias, mean } of channels) {
    for (let i = 0; i < pixels; i++) {
      bytes[4 * i + byte] = Number(data[first + i * stride]) * mean - bias;
    }
  }
  return new ImageData(bytes, width, height);
}

export function toDataUrl(image: ImageData): string {
  if (typeof document !== 'object') throw invalidInput('toDataURL needs a page: use toImageData');
  const { width, height } = image;
  const canvas = Object.assign(document.createElement('canvas'), { width, height });
  (canvas.getContext('2d') as CanvasRenderingContext2D).putImageData(image, 0, 0);
  return canvas.toDataURL();
}
