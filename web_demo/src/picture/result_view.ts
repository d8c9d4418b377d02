// A photo or the camera's video, dimmed where it gave no evidence, beside the network's guesses.
import { barRows, probabilityBar } from '../bars.js';
import { drawingContext, find, reveal } from '../elements.js';
import { GRID, type Sighting } from './classifier.js';

const SHOWN = 5;
const DARKEST_SHADE = 190;
// Twice the width that a photo gets on the page, for dense screens.
const LONGEST_SIDE = 896;

const part = (id: string) => find(`#${id}`, HTMLElement);

export class ResultView {
  readonly photo = find('#photo', HTMLCanvasElement);
  readonly video = find('#camera', HTMLVideoElement);
  readonly #result = part('picture-result');
  readonly #shade = find('#shade', HTMLCanvasElement);

  get isVisible(): boolean {
    return this.#result.checkVisibility();
  }

  hide(): void {
    this.#result.hidden = true;
  }

  /** Draws all of `image` on `photo`. */
  draw(image: ImageBitmap): void {
    const scale = Math.min(1, LONGEST_SIDE / Math.max(image.width, image.height));
    const width = (this.photo.width = Math.ceil(image.width * scale));
    const height = (this.photo.height = Math.ceil(image.height * scale));
    const context = drawingContext(this.photo);
    context.fillStyle = 'white';
    context.fillRect(0, 0, width, height);
    context.imageSmoothingQuality = 'high';
    context.drawImage(image, 0, 0, width, height);
  }

  /** Shows `photo` or `video`, with nothing said about it yet. */
  show(source: HTMLCanvasElement | HTMLVideoElement): void {
    for (const each of [this.photo, this.video, this.#shade]) each.hidden = each !== source;
    for (const id of ['answer', 'time', 'bars']) part(`picture-${id}`).replaceChildren();
    this.#result.hidden = false;
    reveal(this.#result);
  }

  describe({ guesses, evidence, area }: Sighting, speed: string): void {
    const isFirst = this.#shade.hidden;
    const bars = guesses
      .slice(0, SHOWN)
      .map((each) => probabilityBar(each.label, each.probability));
    part('picture-bars').replaceChildren(...barRows(bars));
    part('picture-time').textContent = speed;
    // Each change is read aloud.
    const answer = part('picture-answer');
    if (answer.textContent !== guesses[0].label) answer.textContent = guesses[0].label;
    this.#dim(evidence, area);
    if (isFirst) reveal(this.#result);
  }

  /** The shade has a pixel for each cell, and the browser blends them as it stretches it. */
  #dim(evidence: Float32Array, area: DOMRect): void {
    const [least, most] = [Math.min(...evidence), Math.max(...evidence)];
    const mask = new ImageData(GRID, GRID);
    evidence.forEach((amount, cell) => {
      mask.data[4 * cell + 3] = DARKEST_SHADE * ((most - amount) / (most - least)) ** 2;
    });
    drawingContext(this.#shade).putImageData(mask, 0, 0);
    const { photo, video } = this;
    const [width, height] = video.hidden
      ? [photo.width, photo.height]
      : [video.videoWidth, video.videoHeight];
    Object.assign(this.#shade.style, {
      left: `${(100 * area.x) / width}%`,
      top: `${(100 * area.y) / height}%`,
      width: `${(100 * area.width) / width}%`,
      height: `${(100 * area.height) / height}%`,
    });
    this.#shade.hidden = false;
  }
}
