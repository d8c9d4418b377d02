/**
 * Reads a snapshot in the format that it has. A browser takes longer to turn a camera's frame into
 * RGB than the kernel takes for all of its work, which converts only the pixels that remain.
 */

import { drawPixels } from './snapshot.js';
import { depthOf, type Pixels } from './wire.js';

/** Bytes in a sample, and the pixels across and down that share one. */
type Sampling = readonly [depth: number, across: number, down: number];

/** For red, green and blue: the share of each of a pixel's three components, and a constant. */
type Colours = readonly (readonly number[])[];

export interface Planes {
  readonly bytes: Uint8Array | Uint8ClampedArray;
  readonly width: number;
  readonly height: number;
  readonly planes: readonly (PlaneLayout & { readonly sampling: Sampling })[];
  readonly colours: Colours;
}

const RGB: Colours = [
  [1, 0, 0, 0],
  [0, 1, 0, 0],
  [0, 0, 1, 0],
];

const FULL: Sampling = [1, 1, 1];

function samplingsOf(format: string | null): Sampling[] | undefined {
  const planar = (chroma: Sampling) => [FULL, chroma, chroma];
  if (/^(RGB|BGR)[AX]$/.test(format ?? '')) return [[4, 1, 1]];
  if (format === 'NV12') return [FULL, [2, 2, 2]];
  if (format === 'I420' || format === 'I420A') return planar([1, 2, 2]);
  if (format === 'I422') return planar([1, 2, 1]);
  return format === 'I444' ? planar(FULL) : undefined;
}

function coloursOf({ format, colorSpace }: VideoFrame): Colours {
  if (format?.startsWith('RGB')) return RGB;
  if (format?.startsWith('BGR')) return [...RGB].reverse();
  // The shares of red and blue in the luma of BT.709, and else of BT.601.
  const [red, blue] = colorSpace.matrix === 'bt709' ? [0.2126, 0.0722] : [0.299, 0.114];
  const [black, luma, chroma] = colorSpace.fullRange ? [0, 1, 1] : [16, 255 / 219, 255 / 224];
  const [redOfV, blueOfU] = [2 * (1 - red) * chroma, 2 * (1 - blue) * chroma];
  const green = 1 - red - blue;
  return [
    [0, redOfV],
    [(-blueOfU * blue) / green, (-redOfV * red) / green],
    [blueOfU, 0],
  ].map(([u, v]) => [luma, u, v, -black * luma - 128 * (u + v)]);
}

/** Whether a frame is shown as its bytes say: not turned, and in no wide or bright colour space. */
function isPlain(frame: VideoFrame & { rotation?: number; flip?: boolean }): boolean {
  const { primaries, transfer, matrix } = frame.colorSpace;
  const isExotic = /bt2020|smpte432|pq|hlg|linear/.test([primaries, transfer, matrix].join());
  return !isExotic && !frame.rotation && !frame.flip;
}

function planesOf(pixels: Pixels): Planes {
  const { data: bytes, width, height } = pixels;
  const depth = depthOf(pixels);
  const planes = [{ offset: 0, stride: width * depth, sampling: [depth, 1, 1] as const }];
  return { bytes, width, height, planes, colours: depth === 1 ? RGB.map(() => RGB[0]) : RGB };
}

export class PlaneReader {
  #buffer = new Uint8Array();

  /** The result holds until the next call. */
  async read(snapshot: VideoFrame | Pixels): Promise<Planes> {
    if ('data' in snapshot) return planesOf(snapshot);
    const samplings = samplingsOf(snapshot.format);
    if (!samplings || !isPlain(snapshot)) return planesOf(drawPixels(snapshot));
    const size = snapshot.allocationSize();
    if (this.#buffer.length !== size) this.#buffer = new Uint8Array(size);
    const layouts = await snapshot.copyTo(this.#buffer).catch(() => undefined);
    // WebKit names formats that it cannot copy.
    if (!layouts) return planesOf(drawPixels(snapshot));
    const { width, height } = snapshot.visibleRect as DOMRectReadOnly;
    const planes = samplings.map((sampling, index) => ({ ...layouts[index], sampling }));
    return { bytes: this.#buffer, width, height, planes, colours: coloursOf(snapshot) };
  }
}
