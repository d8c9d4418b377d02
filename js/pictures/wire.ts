/** A picture on its way to an engine. */

import type { Typed } from '../element_types.js';
import { SanderlingError } from '../errors.js';
import { reasonOf } from '../messages.js';

export type Rectangle = readonly [left: number, top: number, width: number, height: number];

/** Rows without gaps, of gray, RGB or RGBA pixels. */
export interface Pixels {
  readonly data: Uint8Array | Uint8ClampedArray;
  readonly width: number;
  readonly height: number;
}

/** An element is `byte * gain + bias`, where the byte is a `mix` of red, green and blue. */
export interface Channel {
  readonly mix: readonly number[];
  readonly gain: number;
  readonly bias: number;
  /** The elements outside the box. */
  readonly padding: number;
}

/** The tensor that a picture becomes. An integer type drops the fractions of its elements. */
export interface Conversion extends Typed {
  readonly width: number;
  readonly height: number;
  readonly isChannelsLast: boolean;
  readonly channels: readonly Channel[];
  /** The pixels of the tensor that show the picture. */
  readonly box: Rectangle;
  /** The part of the picture that they show, in fractions of its sides. */
  readonly region: Rectangle;
}

export interface WirePicture {
  /** The index of the input, and what an error calls it. */
  readonly input: number;
  readonly subject: string;
  /** The run's own. */
  readonly snapshot: VideoFrame | Pixels;
  readonly conversion: Conversion;
}

export function depthOf({ data, width, height }: Pixels): number {
  return data.length / (width * height);
}

export function sizeOf(snapshot: VideoFrame | Pixels): [width: number, height: number] {
  return 'data' in snapshot
    ? [snapshot.width, snapshot.height]
    : [snapshot.displayWidth, snapshot.displayHeight];
}

/** A camera has only a few frames, and stalls while they are held. */
export function closeSnapshot({ snapshot }: Pick<WirePicture, 'snapshot'>): void {
  if ('close' in snapshot) snapshot.close();
}

/** What a message hands over in place of copying it. */
export function transferableOf({ snapshot }: WirePicture): VideoFrame | ArrayBuffer {
  return 'data' in snapshot ? (snapshot.data.buffer as ArrayBuffer) : snapshot;
}

export function unreadable(subject: string, cause: unknown): SanderlingError {
  const reason =
    (cause as Partial<Error>)?.name === 'SecurityError'
      ? 'it is tainted by pixels from another origin. Load them with CORS, by setting crossOrigin'
      : reasonOf(cause);
  const message = `the picture for ${subject} cannot be read: ${reason}`;
  return new SanderlingError('INVALID_INPUT', message, { cause });
}
