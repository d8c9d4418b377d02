// Classifies a picture, and dims the parts of it that gave no evidence.
import { barRows, duration, probabilityBar } from '../bars.js';
import { onFiles } from '../drop_zone.js';
import { drawingContext, find, scratchCanvas } from '../elements.js';
import { Status } from '../status.js';
import { Classifier, GRID } from './classifier.js';

const SHOWN = 5;
const DARKEST_SHADE = 190;

export function startPicture(): void {
  const status = new Status('picture');
  const result = find('#picture-result', HTMLElement);
  const photo = drawingContext(find('#photo', HTMLCanvasElement));
  let classifier: Classifier | undefined;

  onFiles('picture', ([file]) =>
    status.run(async (task) => {
      result.hidden = true;
      await drawMiddleSquare(photo, file);
      classifier ??= await Classifier.load(task);
      task.report('Looking');
      const { guesses, milliseconds } = await classifier.classify(photo.canvas, task.signal);
      const [best] = guesses;
      shade(photo, best.evidence);
      const bars = guesses
        .slice(0, SHOWN)
        .map((each) => probabilityBar(each.label, each.probability));
      find('#picture-bars', HTMLElement).replaceChildren(...barRows(bars));
      find('#picture-answer', HTMLElement).textContent = best.label;
      find('#picture-time', HTMLElement).textContent = duration(milliseconds);
      result.hidden = false;
    }),
  );
}

async function drawMiddleSquare(photo: CanvasRenderingContext2D, file: File): Promise<void> {
  const image = await createImageBitmap(file).catch((cause: unknown) => {
    throw new Error(`${file.name} is no picture that this browser can read.`, { cause });
  });
  const side = Math.min(image.width, image.height);
  const [left, top] = [(image.width - side) / 2, (image.height - side) / 2];
  const { width, height } = photo.canvas;
  photo.fillStyle = 'white';
  photo.fillRect(0, 0, width, height);
  photo.imageSmoothingQuality = 'high';
  photo.drawImage(image, left, top, side, side, 0, 0, width, height);
}

function shade(photo: CanvasRenderingContext2D, evidence: Float32Array): void {
  const [least, most] = [Math.min(...evidence), Math.max(...evidence)];
  const mask = new ImageData(GRID, GRID);
  evidence.forEach((amount, cell) => {
    mask.data[4 * cell + 3] = DARKEST_SHADE * ((most - amount) / (most - least)) ** 2;
  });
  const small = scratchCanvas(GRID);
  small.putImageData(mask, 0, 0);
  photo.drawImage(small.canvas, 0, 0, photo.canvas.width, photo.canvas.height);
}
