// The page's side of pictures.test.ts. It runs the job that its URL names, and reports by its title.
import type * as Sanderling from 'sanderling';

import { gpuEchoModel, largestDifference, noise, resized } from '../node/support/pictures.js';

// With the path in a variable, the bundler leaves the import to the browser.
const PACKAGE = '/dist/sanderling.js';
const { InferenceSession, Picture, Tensor } = (await import(PACKAGE)) as typeof Sanderling;

type Source = Sanderling.PictureSource;

const query = new URLSearchParams(location.search);
const [WIDTH, HEIGHT] = [48, 32];
const SIDE = 12;

const session = await InferenceSession.create(gpuEchoModel(`float32[1,3,${SIDE},${SIDE}]`), {
  executionProviders: [query.get('provider') ?? 'wasm'],
  worker: !query.has('in-place'),
});

function run(source: Source, latest = false) {
  return session.run({ x: new Picture(source, { scale: 1, fit: 'cover' }) }, { latest });
}

function canvasOf(
  paint: (context: CanvasRenderingContext2D) => void,
  width = WIDTH,
  height = HEIGHT,
) {
  const canvas = Object.assign(document.createElement('canvas'), { width, height });
  const context = canvas.getContext('2d') as CanvasRenderingContext2D;
  paint(context);
  return { canvas, context, pixels: () => context.getImageData(0, 0, width, height) };
}

function opaqueNoise(): ImageData {
  const bytes = noise(WIDTH, HEIGHT).data.map((byte, index) => (index % 4 === 3 ? 255 : byte));
  return new ImageData(new Uint8ClampedArray(bytes), WIDTH, HEIGHT);
}

async function imageOf(src: string): Promise<HTMLImageElement> {
  const image = Object.assign(new Image(), { src });
  await image.decode();
  return image;
}

/** In bytes, how far the tensor of `source` is from the resized `pixels`. */
async function errorOf(source: Source, pixels: ImageData): Promise<number> {
  return largestDifference((await run(source)).y.data, resized(pixels, SIDE, SIDE, 'cover'));
}

/** The same against what the browser itself draws. */
function errorFromDrawn(source: CanvasImageSource & Source, width: number, height: number) {
  const drawn = canvasOf((context) => context.drawImage(source, 0, 0), width, height);
  return errorOf(source, drawn.pixels());
}

async function sources() {
  const pixels = opaqueNoise();
  const { canvas } = canvasOf((context) => context.putImageData(pixels, 0, 0));
  const offscreen = new OffscreenCanvas(WIDTH, HEIGHT);
  offscreen.getContext('2d')?.putImageData(pixels, 0, 0);
  const image = await imageOf(canvas.toDataURL());
  image.width = 5;
  const all = { pixels, canvas, offscreen, image, bitmap: await createImageBitmap(canvas) };
  const errors: Record<string, number> = {};
  // The second round shows that the first has left the sources open.
  for (const [name, source] of [...Object.entries(all), ...Object.entries(all)]) {
    errors[name] = await errorOf(source, pixels);
  }
  return errors;
}

/** Pictures that are not shown as their bytes lie. */
async function files() {
  const { canvas } = canvasOf((context) => context.putImageData(opaqueNoise(), 0, 0));
  const jpeg = new Uint8Array(await (await fetch(canvas.toDataURL('image/jpeg'))).arrayBuffer());
  // An Exif segment whose one entry is the orientation 6, a quarter turn.
  const exif =
    'ffe10022457869660000' + '4d4d002a000000080001' + '011200030000000100060000' + '00000000';
  const segment = Uint8Array.from(exif.match(/../g) ?? [], (byte) => parseInt(byte, 16));
  const photo = new Blob([jpeg.slice(0, 2), segment, jpeg.slice(2)], { type: 'image/jpeg' });
  const turned = await imageOf(URL.createObjectURL(photo));
  const svg = await imageOf(
    `data:image/svg+xml,<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${HEIGHT}">` +
      '<rect width="20" height="9" fill="teal"/></svg>',
  );
  return {
    turned: await errorFromDrawn(turned, HEIGHT, WIDTH),
    bitmap: await errorFromDrawn(await createImageBitmap(turned), HEIGHT, WIDTH),
    svg: await errorFromDrawn(svg, WIDTH, HEIGHT),
  };
}

/** Red, green and blue. They are smooth, so that the ways to enlarge chroma agree. */
function ramp(x: number, y: number): number[] {
  return [170 - y, 60 + x + y, 70 + 2 * x];
}

/** By the equations of BT.709, in its limited range. */
function yuvAt(x: number, y: number): number[] {
  const [red, green, blue] = ramp(x, y).map((byte) => byte / 255);
  const luma = 0.2126 * red + 0.7152 * green + 0.0722 * blue;
  const chroma = [(blue - luma) / 1.8556, (red - luma) / 1.5748];
  return [16 + 219 * luma, ...chroma.map((it) => 128 + 224 * it)].map(Math.round);
}

/** The samples of a plane, each of which covers `across` by `down` pixels. */
function plane(across: number, down: number, sample: typeof ramp): number[] {
  const columns = WIDTH / across;
  return Array.from({ length: (columns * HEIGHT) / down }, (_, index) =>
    sample(((index % columns) + 0.5) * across, (Math.floor(index / columns) + 0.5) * down),
  ).flat();
}

function rampFrame(format: VideoPixelFormat, more: Partial<VideoFrameBufferInit> = {}): VideoFrame {
  const [across, down] = format === 'I444' ? [1, 1] : format === 'I422' ? [2, 1] : [2, 2];
  const chroma = (format === 'NV12' ? [[1, 2]] : [[1], [2]]).flatMap((components) =>
    plane(across, down, (x, y) => components.map((index) => yuvAt(x, y)[index])),
  );
  const bytes = Uint8Array.from([...plane(1, 1, (x, y) => [yuvAt(x, y)[0]]), ...chroma]);
  const size = { codedWidth: WIDTH, codedHeight: HEIGHT };
  return new VideoFrame(bytes, { format, timestamp: 0, ...size, ...more });
}

async function errorsOf(frames: Record<string, VideoFrame>) {
  const errors: Record<string, number> = {};
  for (const [name, frame] of Object.entries(frames)) {
    errors[name] = await errorFromDrawn(frame, frame.displayWidth, frame.displayHeight);
    frame.close();
  }
  return errors;
}

async function frames() {
  const pixels = new ImageData(WIDTH, HEIGHT);
  pixels.data.set(plane(1, 1, (x, y) => [...ramp(x, y), 255]));
  const [i420, nv12] = [rampFrame('I420'), rampFrame('NV12')];
  const errors = { i420: await errorOf(i420, pixels), nv12: await errorOf(nv12, pixels) };
  for (const frame of [i420, nv12]) frame.close();
  return errors;
}

function rareFrames() {
  const bt601 = { matrix: 'smpte170m', primaries: 'bt709', transfer: 'bt709' } as const;
  return errorsOf({
    i422: rampFrame('I422'),
    i444: rampFrame('I444'),
    bt601: rampFrame('I420', { colorSpace: { ...bt601, fullRange: false } }),
    fullRange: rampFrame('I420', { colorSpace: { ...bt601, fullRange: true } }),
    cropped: new VideoFrame(rampFrame('I420'), {
      visibleRect: { x: 8, y: 4, width: 30, height: 20 },
    }),
    stretched: rampFrame('I420', { displayWidth: 2 * WIDTH, displayHeight: HEIGHT }),
    turned: rampFrame('I420', { rotation: 90 } as object),
  });
}

/** The first pixel of two runs on one Picture, between which the video turns from red to blue. */
async function video() {
  const { canvas, context } = canvasOf(() => undefined);
  const element = Object.assign(document.createElement('video'), { muted: true });
  element.srcObject = canvas.captureStream();
  const x = new Picture(element);
  const painter = setInterval(() => context.fillRect(0, 0, WIDTH, HEIGHT), 20);
  context.fillStyle = 'red';
  await element.play();
  const colour = async () => {
    const { data } = (await session.run({ x })).y;
    return [0, 1, 2].map((channel) => Math.round(Number(data[channel * SIDE * SIDE]))).join();
  };
  const colours = [await colour()];
  context.fillStyle = 'blue';
  do colours[1] = await colour();
  while (colours[1] === colours[0]);
  clearInterval(painter);
  return { colours };
}

async function errors() {
  const { canvas } = canvasOf((context) => context.fillRect(0, 0, 1, 1));
  const bitmap = await createImageBitmap(canvas);
  const frame = new VideoFrame(canvas, { timestamp: 0 });
  for (const source of [bitmap, frame]) source.close();
  const foreign = await imageOf(query.get('foreign') as string);
  const all = {
    frame,
    bitmap,
    video: document.createElement('video'),
    image: new Image(),
    empty: new OffscreenCanvas(0, 0),
    tainted: canvasOf((context) => context.drawImage(foreign, 0, 0)).canvas,
    foreign,
  };
  const messages: Record<string, string> = {};
  for (const [name, source] of Object.entries(all)) {
    await run(source).catch(({ code, message }) => (messages[name] = `${code}: ${message}`));
  }
  return { messages, sizeAfterwards: (await run(canvas)).y.size };
}

async function latest() {
  const { canvas, context } = canvasOf(() => undefined);
  const runs = [10, 20, 30, 40].map((red) => {
    context.fillStyle = `rgb(${red} 0 0)`;
    context.fillRect(0, 0, WIDTH, HEIGHT);
    return run(canvas, true).then(
      ({ y }) => Math.round(Number(y.data[0])),
      ({ name }) => name,
    );
  });
  return { outcomes: await Promise.all(runs) };
}

async function masks() {
  const show = (dims: number[], options?: Sanderling.ToImageOptions) => {
    const { width, height, data } = new Tensor('float32', [0.2, 1], dims).toImageData(options);
    return `${width}x${height} ${data.join()}`;
  };
  return {
    gray: [
      show([1, 1, 1, 2]),
      show([1, 1, 2]),
      show([1, 2]),
      show([1, 1, 2, 1], { tensorLayout: 'NHWC' }),
    ],
    alpha: show([1, 1, 2, 1], { format: 'RGBA' }),
  };
}

const jobs = { sources, files, frames, rareFrames, video, errors, latest, masks };
export type Reports = { [Name in keyof typeof jobs]: Awaited<ReturnType<(typeof jobs)[Name]>> };

const reports: Record<string, unknown> = {};
for (const name of query.getAll('job') as (keyof Reports)[]) {
  reports[name] = await jobs[name]().catch((error: unknown) => ({ failure: String(error) }));
}
document.title = JSON.stringify(reports);
