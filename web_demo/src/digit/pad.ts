// A canvas to draw on, read the way that MNIST was made.
import { drawingContext, scratchCanvas } from '../elements.js';

export const SIDE = 28;
// MNIST fits each digit into a box of this side, and puts its centre of mass in the middle.
const BOX = 20;
// The 3 that greets the visitor, until the first stroke.
const EXAMPLE = 'M92 72 C130 36 200 48 184 96 C176 120 150 130 128 134 C214 126 214 236 84 216';

export class Pad {
  readonly #context: CanvasRenderingContext2D;
  readonly #onChange: () => void;
  #showsExample = true;

  constructor(canvas: HTMLCanvasElement, onChange: () => void) {
    const context = (this.#context = drawingContext(canvas));
    this.#onChange = onChange;
    Object.assign(context, { lineWidth: 22, lineCap: 'round', font: '600 240px sans-serif' });
    Object.assign(context, { lineJoin: 'round', textAlign: 'center', textBaseline: 'middle' });
    context.strokeStyle = context.fillStyle = getComputedStyle(canvas).color;
    context.stroke(new Path2D(EXAMPLE));

    const pointOf = ({ offsetX, offsetY }: PointerEvent) => {
      const scale = canvas.width / canvas.clientWidth;
      return [offsetX * scale, offsetY * scale] as const;
    };
    let last = [0, 0] as readonly [number, number];
    const strokeTo = (event: PointerEvent) => {
      context.beginPath();
      context.moveTo(...last);
      context.lineTo(...(last = pointOf(event)));
      context.stroke();
      onChange();
    };
    canvas.addEventListener('pointerdown', (event) => {
      if (this.#showsExample) this.write('');
      canvas.setPointerCapture(event.pointerId);
      last = pointOf(event);
      strokeTo(event);
    });
    canvas.addEventListener('pointermove', (event) => {
      if (canvas.hasPointerCapture(event.pointerId)) strokeTo(event);
    });
    canvas.addEventListener('keydown', ({ key }) => {
      if (/^\d$/.test(key)) this.write(key);
      else if (key === 'Backspace' || key === 'Delete') this.write('');
    });
  }

  get showsExample(): boolean {
    return this.#showsExample;
  }

  /** Replaces the drawing with `text`. */
  write(text: string): void {
    const { canvas } = this.#context;
    this.#showsExample = false;
    this.#context.clearRect(0, 0, canvas.width, canvas.height);
    this.#context.fillText(text, canvas.width / 2, canvas.height * 0.55);
    this.#onChange();
  }

  /** The ink of each of `SIDE` by `SIDE` pixels from 0 to 1, or nothing if the pad is blank. */
  read(): Float32Array | undefined {
    const { canvas } = this.#context;
    const extent = measure(inkOf(this.#context), canvas.width);
    if (!extent) return undefined;
    const small = scratchCanvas(SIDE);
    small.imageSmoothingQuality = 'high';
    small.translate(SIDE / 2, SIDE / 2);
    small.scale(BOX / extent.side, BOX / extent.side);
    small.drawImage(canvas, -extent.centreX, -extent.centreY);
    return inkOf(small);
  }
}

function inkOf(context: CanvasRenderingContext2D): Float32Array {
  const { width, height } = context.canvas;
  const { data } = context.getImageData(0, 0, width, height);
  return new Float32Array(width * height).map((_, pixel) => data[4 * pixel + 3] / 255);
}

/** The centre of mass of the ink, and the longer side of the box around it. */
function measure(ink: Float32Array, width: number) {
  let [mass, sumX, sumY] = [0, 0, 0];
  let [left, top, right, bottom] = [Infinity, Infinity, 0, 0];
  ink.forEach((amount, pixel) => {
    if (amount === 0) return;
    const [x, y] = [pixel % width, Math.floor(pixel / width)];
    [mass, sumX, sumY] = [mass + amount, sumX + amount * x, sumY + amount * y];
    [left, top] = [Math.min(left, x), Math.min(top, y)];
    [right, bottom] = [Math.max(right, x), Math.max(bottom, y)];
  });
  if (mass === 0) return undefined;
  const side = Math.max(right - left, bottom - top) + 1;
  return { centreX: sumX / mass, centreY: sumY / mass, side };
}
