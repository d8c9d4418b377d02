// A picture as the values of an input. The engine resizes and converts it.
import { Picture, type PictureOptions, type ValueMetadata } from 'sanderling';

import { element } from '../elements.js';
import type { InputFile } from './input_files.js';

// A model does not say how it was trained, so the visitor chooses among the usual ways.
const RANGES: Record<string, PictureOptions> = {
  '0 to 1': {},
  '0 to 255': { scale: 1 },
  '−1 to 1': { mean: 0.5, std: 0.5 },
  ImageNet: { mean: [0.485, 0.456, 0.406], std: [0.229, 0.224, 0.225] },
};
const FITS: Record<string, PictureOptions> = {
  Stretch: { fit: 'fill' },
  Crop: { fit: 'cover' },
  Letterbox: { fit: 'contain' },
};
const ORDERS: Record<string, PictureOptions> = { RGB: {}, BGR: { channels: 'BGR' } };

export async function pictureFile(file: File): Promise<InputFile> {
  const bitmap = await createImageBitmap(file);
  const choices = [choice('Range', RANGES), choice('Channels', ORDERS), choice('Fit', FITS)];
  return {
    name: file.name,
    content: 'a picture',
    controls: choices.map(({ select }) => select),
    fits: takesPicture,
    read(dims) {
      const sizes = dims.slice(-3);
      const isChannelsLast = sizes[0] !== 3 && isDepth(sizes[2]);
      const [depth, height, width] = isChannelsLast ? [sizes[2], ...sizes] : sizes;
      const options: PictureOptions = { width, height, layout: isChannelsLast ? 'NHWC' : 'NCHW' };
      Object.assign(options, ...choices.map(({ chosen }) => chosen()));
      if (depth === 1) options.channels = 'gray';
      return { feed: new Picture(bitmap, options), dims: [1, ...sizes].slice(-dims.length) };
    },
  };
}

function choice(ariaLabel: string, options: Record<string, PictureOptions>) {
  const items = Object.keys(options).map((name) => element('option', {}, name));
  const select = element('select', { ariaLabel, title: ariaLabel }, ...items);
  return { select, chosen: () => options[select.value] };
}

/** Whether an axis of this size may hold the channels. */
function isDepth(size: number | string): boolean {
  return typeof size === 'string' || size === 1 || size === 3;
}

function takesPicture({ shape }: ValueMetadata): boolean {
  const [first, , last] = shape.slice(-3);
  return [3, 4].includes(shape.length) && (isDepth(first) || isDepth(last));
}
