/** Takes what a source shows now. In a browser that is a VideoFrame, which shares its pixels. */

import { describe, invalidInput } from '../messages.js';
import { isSide, MAX_SIDE } from './options.js';
import { depthOf, unreadable, type Pixels } from './wire.js';

export type PictureSource = Exclude<CanvasImageSource, SVGImageElement> | ImageData | Pixels;

type Drawable = Exclude<PictureSource, ImageData | Pixels>;

/** By members, since a source from another window is of other classes. */
export function checkSource(source: PictureSource): void {
  const marks = ['videoWidth', 'naturalWidth', 'getContext', 'data'];
  const has = (name: string) => name in Object(source);
  if (marks.some(has) || (has('close') && (has('width') || has('displayWidth')))) return;
  throw invalidInput(
    'a Picture is made from a video, a VideoFrame, an ImageBitmap, a canvas, an image or ' +
      `{ data, width, height }, not from ${describe(source)}`,
  );
}

/** The size of what `source` shows, and why it may show nothing. */
function measure(source: Drawable): [width: number, height: number, absence: string] {
  if ('videoWidth' in source) {
    const width = source.readyState < source.HAVE_CURRENT_DATA ? 0 : source.videoWidth;
    return [width, source.videoHeight, 'the video has no picture yet: wait for its "loadeddata"'];
  }
  if ('naturalWidth' in source) {
    const width = source.complete ? source.naturalWidth : 0;
    return [width, source.naturalHeight, 'the image has not loaded: await its decode()'];
  }
  if ('displayWidth' in source) {
    return [
      source.codedWidth && source.displayWidth,
      source.displayHeight,
      'the VideoFrame is closed',
    ];
  }
  const absence = 'close' in source ? 'the ImageBitmap is closed' : 'the canvas has no area';
  return [source.width, source.height, absence];
}

function draw(source: Drawable): OffscreenCanvasRenderingContext2D {
  const [width, height] = measure(source);
  const canvas = new OffscreenCanvas(width, height);
  const context = canvas.getContext('2d') as OffscreenCanvasRenderingContext2D;
  context.drawImage(source, 0, 0, width, height);
  return context;
}

export function drawPixels(source: Drawable): Pixels {
  const context = draw(source);
  const { data, width, height } = context.getImageData(
    0,
    0,
    context.canvas.width,
    context.canvas.height,
  );
  return { data, width, height };
}

function copyPixels({ data, width, height }: Pixels): VideoFrame | Pixels {
  if (!ArrayBuffer.isView(data) || data.BYTES_PER_ELEMENT !== 1) {
    throw new Error(`its data is ${describe(data)}, not a Uint8Array or a Uint8ClampedArray`);
  }
  const depth = depthOf({ data, width, height });
  if (![1, 3, 4].includes(depth)) {
    throw new Error(`${data.length} bytes are not ${width} by ${height} pixels of 1, 3 or 4 bytes`);
  }
  if (depth !== 4 || typeof VideoFrame !== 'function') {
    return { data: new Uint8Array(data), width, height };
  }
  // A frame's memory is recycled, where each page of a new array must first be mapped.
  const size = { codedWidth: width, codedHeight: height };
  return new VideoFrame(data, { format: 'RGBX', timestamp: 0, ...size });
}

function checkSize(width: number, height: number): void {
  if (isSide(width) && isSide(height)) return;
  throw new Error(`its size is ${width} by ${height}, and a side must be from 1 to ${MAX_SIDE}`);
}

export function takeSnapshot(source: PictureSource, subject: string): VideoFrame | Pixels {
  try {
    if ('data' in source) {
      checkSize(source.width, source.height);
      return copyPixels(source as Pixels);
    }
    const [width, height, absence] = measure(source);
    if (width === 0 || height === 0) throw new Error(absence);
    checkSize(width, height);
    if (typeof VideoFrame !== 'function') return drawPixels(source);
    // WebKit's frame of an image lacks the photo's orientation.
    return new VideoFrame('naturalWidth' in source ? draw(source).canvas : source, {
      timestamp: 0,
    });
  } catch (cause) {
    throw unreadable(subject, cause);
  }
}
