// The page's side of bench/pictures.ts.
import { env, InferenceSession, Picture, Tensor } from 'sanderling';
import type { PictureOptions, PictureSource } from 'sanderling';

import { encodeMessage, type Field } from '../../js/formats/protobuf.js';
import { median } from './timing.js';

const [WIDTH, HEIGHT] = [1280, 720];
const WARM_UP_FRAMES = 30;
const FRAMES = 60;
// fromImage is slow enough to need fewer.
const OLD_FRAMES = 15;

env.assetsUrl = '/dist/';

/** `y = Shape(x)` for a float32 `x` of any shape, by the field numbers of onnx.proto. */
function shapeModel(): Uint8Array {
  const message = (...fields: Field[]) => encodeMessage(fields);
  const port = (name: string, type: number) =>
    message([1, name], [2, message([1, message([1, type])])]);
  const node = message([1, 'x'], [2, 'y'], [4, 'Shape']);
  const graph = message([1, node], [2, 'shape'], [11, port('x', 1)], [12, port('y', 7)]);
  return message([1, 10], [7, graph], [8, message([2, 21])]);
}

function bytes(count: number): Uint8ClampedArray<ArrayBuffer> {
  return new Uint8ClampedArray(count).map((_, index) => (index * 7) % 251);
}

function frameOf(format: VideoPixelFormat): VideoFrame {
  const size = { codedWidth: WIDTH, codedHeight: HEIGHT };
  return new VideoFrame(bytes(1.5 * WIDTH * HEIGHT), { format, timestamp: 0, ...size });
}

function imageData(): ImageData {
  return new ImageData(bytes(4 * WIDTH * HEIGHT), WIDTH, HEIGHT);
}

function canvas(): HTMLCanvasElement {
  const element = Object.assign(document.createElement('canvas'), { width: WIDTH, height: HEIGHT });
  element.getContext('2d', { alpha: false })?.putImageData(imageData(), 0, 0);
  return element;
}

async function video(): Promise<HTMLVideoElement> {
  const painted = canvas();
  const element = Object.assign(document.createElement('video'), { muted: true });
  element.srcObject = painted.captureStream();
  const painter = setInterval(() => painted.getContext('2d')?.fillRect(0, 0, 1, 1), 20);
  await element.play();
  clearInterval(painter);
  return element;
}

const SOURCES = {
  video,
  'I420 frame': () => frameOf('I420'),
  'NV12 frame': () => frameOf('NV12'),
  canvas,
  ImageData: imageData,
} satisfies Record<string, () => PictureSource | Promise<PictureSource>>;

/** The median time until `call` returns, and until what it began has ended. */
async function time(call: () => Promise<unknown>, count: number): Promise<[number, number]> {
  const [blocked, whole]: number[][] = [[], []];
  for (let frame = 0; frame < count; frame++) {
    await new Promise((resolve) => setTimeout(resolve));
    const start = performance.now();
    const work = call();
    blocked.push(performance.now() - start);
    await work;
    whole.push(performance.now() - start);
  }
  return [median(blocked), median(whole)];
}

/**
 * The model only reads its input's shape. So the conversion's time is all that remains of a run
 * after the page's share, the trip to the worker and back included.
 */
export async function measure(
  kind: keyof typeof SOURCES,
  side: number,
  fit: PictureOptions['fit'],
  threads: number,
) {
  env.wasm.numThreads = threads;
  const session = await InferenceSession.create(shapeModel());
  const source = await SOURCES[kind]();
  const options = { width: side, height: side, fit, mean: 0.45, std: 0.22 };
  const run = () => session.run({ x: new Picture(source, options) });
  await time(run, WARM_UP_FRAMES);
  const [page, whole] = await time(run, FRAMES);
  const size = { resizedWidth: side, resizedHeight: side };
  const [, fromImage] = await time(() => Tensor.fromImage(source, size), OLD_FRAMES);
  return [page, whole - page, fromImage];
}
