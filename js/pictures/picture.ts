import type { Port } from '../engine/protocol.js';
import { invalidInput } from '../messages.js';
import { callOnOriginals, markOriginal, originalOf } from '../proxies.js';
import { planConversion } from './conversion.js';
import { checkOptions, type PictureOptions } from './options.js';
import { checkSource, takeSnapshot, type PictureSource } from './snapshot.js';
import { closeSnapshot, sizeOf, type Conversion, type WirePicture } from './wire.js';

/** A picture among the feeds of a run, and the input that it is for. */
export interface FedPicture {
  readonly picture: Picture;
  readonly index: number;
  readonly port: Port;
  readonly subject: string;
}

let capture: (fed: FedPicture) => WirePicture;

/**
 * A feed that the engine resizes and converts to suit the model's input. Each run takes what the
 * source shows at that moment, so one Picture serves a whole video.
 */
export class Picture {
  static {
    callOnOriginals(this.prototype);
    capture = (fed) => originalOf(fed.picture).#capture(fed);
  }

  readonly #source: PictureSource;
  readonly #options: PictureOptions;
  #last: { readonly size: readonly number[]; readonly conversion: Conversion } | undefined;

  constructor(source: PictureSource, options?: PictureOptions) {
    checkSource(source);
    markOriginal(this);
    this.#source = source;
    this.#options = checkOptions(options ?? {});
  }

  /** Maps a point in the pixels of the last run's tensor to those of the source. */
  toSource(x: number, y: number): { x: number; y: number } {
    if (!this.#last)
      throw invalidInput('toSource needs a run, which settles the size of the tensor');
    const { size, conversion } = this.#last;
    const { box, region } = conversion;
    const map = (position: number, axis: number) =>
      size[axis] * region[axis] +
      ((position - box[axis]) * size[axis] * region[axis + 2]) / box[axis + 2];
    return { x: map(x, 0), y: map(y, 1) };
  }

  #capture({ index, port, subject }: FedPicture): WirePicture {
    const snapshot = takeSnapshot(this.#source, subject);
    try {
      const size = sizeOf(snapshot);
      const conversion = planConversion(port, subject, size, this.#options);
      this.#last = { size, conversion };
      return { input: index, subject, snapshot, conversion };
    } catch (error) {
      closeSnapshot({ snapshot });
      throw error;
    }
  }
}

/** The caller closes the snapshots. */
export function capturePictures(fed: readonly FedPicture[]): WirePicture[] {
  const pictures: WirePicture[] = [];
  try {
    for (const each of fed) pictures.push(capture(each));
    return pictures;
  } catch (error) {
    pictures.forEach(closeSnapshot);
    throw error;
  }
}
