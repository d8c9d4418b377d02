/** Works out the tensor that a picture becomes, from the model's input and the options. */

import { TYPE_OF_CODE, type ElementType } from '../element_types.js';
import { Kind, type Port } from '../engine/protocol.js';
import { invalidInput, quoteAll } from '../messages.js';
import { isSide, PICTURE_TYPES, type PictureOptions } from './options.js';
import type { Channel, Conversion } from './wire.js';

type Size = readonly [width: number, height: number];

/** A size that the model may leave open. */
type Stated = number | undefined;

const [RED, GREEN, BLUE] = [
  [1, 0, 0],
  [0, 1, 0],
  [0, 0, 1],
];
// The luma of BT.601, as in Pillow and OpenCV.
const LUMA = [0.299, 0.587, 0.114];
const MIXES = { RGB: [RED, GREEN, BLUE], BGR: [BLUE, GREEN, RED], gray: [LUMA, LUMA, LUMA] };

/** How surely an axis of this size holds the channels. */
function likelihood(size: Stated): number {
  if (size === undefined) return 1;
  return size === 3 ? 3 : size === 1 ? 2 : 0;
}

function hasChannelsLast(first: Stated, last: Stated, layout: PictureOptions['layout']): boolean {
  const fits = (size: Stated) => likelihood(size) > 1;
  const isOpen = likelihood(first) === likelihood(last) || (fits(first) && fits(last));
  return layout && isOpen ? layout === 'NHWC' : likelihood(last) > likelihood(first);
}

/** A side that is left open follows the picture's proportions. */
function completeSize(width: Stated, height: Stated, picture: Size): Size {
  const scale = width ? width / picture[0] : height ? height / picture[1] : 1;
  return [width ?? scaled(picture[0], scale), height ?? scaled(picture[1], scale)];
}

function scaled(side: number, scale: number): number {
  return Math.max(Math.round(side * scale), 1);
}

function place(picture: Size, tensor: Size, { fit }: PictureOptions) {
  const scales = tensor.map((side, axis) => side / picture[axis]);
  const [width, height] =
    fit === 'contain' ? picture.map((side) => scaled(side, Math.min(...scales))) : tensor;
  const [across, down] = scales.map((it) => (fit === 'cover' ? it / Math.max(...scales) : 1));
  return {
    box: [(tensor[0] - width) >> 1, (tensor[1] - height) >> 1, width, height],
    region: [(1 - across) / 2, (1 - down) / 2, across, down],
  } as const;
}

function channelsOf(count: number, type: ElementType, options: PictureOptions, subject: string) {
  const mixes = count === 1 ? [LUMA] : MIXES[options.channels ?? 'RGB'];
  return mixes.map((mix, index): Channel => {
    const pick = (name: 'mean' | 'std' | 'padding', fallback: number) => {
      const values = [options[name] ?? fallback].flat();
      if (values.length === 1 || values.length === count) return values[index] ?? values[0];
      throw invalidInput(
        `the option ${name} has ${values.length} numbers, but ${subject} has ${count} channel(s)`,
      );
    };
    const [gain, bias] = type.startsWith('float')
      ? [(options.scale ?? 1 / 255) / pick('std', 1), -pick('mean', 0) / pick('std', 1)]
      : [1, 0.5];
    return { mix, gain, bias, padding: pick('padding', 0) * gain + bias };
  });
}

export function planConversion(
  port: Port,
  subject: string,
  picture: Size,
  options: PictureOptions,
): Conversion {
  const refuse = (reason: string) => invalidInput(`${subject} cannot take a Picture: ${reason}`);
  if (port.kind > Kind.tensor) throw refuse('it is not a tensor');
  const type = TYPE_OF_CODE[port.type] ?? options.type ?? 'float32';
  if (!PICTURE_TYPES.some((it) => it === type)) {
    throw refuse(`it is ${type}, and not one of ${quoteAll(PICTURE_TYPES)}`);
  }

  const shape = port.shape ?? ['?', '?', '?', '?'];
  const stated = shape.map((size) => (typeof size === 'number' ? size : undefined));
  const batch = stated.slice(0, -3);
  const [first, middle, last] = [1, ...stated].slice(-3);
  const isChannelsLast = shape.length > 2 && hasChannelsLast(first, last, options.layout);
  const [depth, rows, columns] = isChannelsLast ? [last, first, middle] : [first, middle, last];
  if (shape.length < 2 || likelihood(depth) === 0 || batch.some((size) => (size ?? 1) !== 1)) {
    throw refuse(`[${shape.join(', ')}] is not the shape of one picture with 1 or 3 channels`);
  }
  const size = completeSize(columns ?? options.width, rows ?? options.height, picture);
  if (!size.every(isSide)) throw refuse(`its size would be ${size.join(' by ')}`);

  const [width, height] = size;
  const count = depth ?? (options.channels === 'gray' ? 1 : 3);
  const sizes = isChannelsLast ? [height, width, count] : [count, height, width];
  return {
    type,
    dims: [...batch.map(() => 1), ...sizes].slice(-shape.length),
    width,
    height,
    isChannelsLast,
    channels: channelsOf(count, type, options, subject),
    ...place(picture, size, options),
  };
}
