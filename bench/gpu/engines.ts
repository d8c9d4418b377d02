// Ours and the peer on WebGPU, in Node, behind one interface.
import { readFile } from 'node:fs/promises';
import { pathToFileURL } from 'node:url';

import type * as Ort from 'onnxruntime-web';
import type * as Sanderling from 'sanderling';

import { bytesOf } from '../../js/element_types.js';
import type { Run } from '../page/engines.js';

export type Feeds = Record<string, Sanderling.TensorLike>;

export interface Model {
  /** The top of the checkout or of the pack, with a closing slash. */
  root: string;
  file: string;
  feeds: Feeds;
  /** The size in `feeds` of each axis that the model names. */
  sizes: Record<string, number>;
}

/**
 * The peer's build for JSPI, under node_modules/. It has the kernels of `onnxruntime-web/webgpu`
 * without the cost of Asyncify, and is two thirds the size.
 */
export const PEER_FILES = [
  'onnxruntime-web/dist/ort.jspi.min.mjs',
  'onnxruntime-web/dist/ort-wasm-simd-threaded.jspi.mjs',
  'onnxruntime-web/dist/ort-wasm-simd-threaded.jspi.wasm',
];

const load = <Module>(path: string) => import(pathToFileURL(path).href) as Promise<Module>;

export async function openOurs(
  { root, file }: Pick<Model, 'root' | 'file'>,
  provider: 'webgpu' | 'wasm',
  worker: boolean,
) {
  const { env, InferenceSession } = await load<typeof Sanderling>(`${root}dist/sanderling-node.js`);
  env.wasm.numThreads = 1;
  return InferenceSession.create(file, { executionProviders: [provider], worker });
}

function ours(worker: boolean) {
  return async (model: Model): Promise<Run> => {
    const session = await openOurs(model, 'webgpu', worker);
    return () => session.run(model.feeds);
  };
}

/** Dawn for Node refuses a view of shared memory, which browsers take and the peer passes. */
function acceptSharedViews(): void {
  const { writeBuffer } = GPUQueue.prototype;
  GPUQueue.prototype.writeBuffer = function (buffer, offset, data, ...range) {
    const isShared = ArrayBuffer.isView(data) && data.buffer instanceof SharedArrayBuffer;
    if (!isShared) return writeBuffer.call(this, buffer, offset, data, ...range);
    const [start = 0, length = Infinity] = range;
    return writeBuffer.call(
      this,
      buffer,
      offset,
      (data as Uint8Array).slice(start, start + length),
    );
  };
}

async function openPeer({ root, file, sizes }: Model, enableGraphCapture: boolean) {
  acceptSharedViews();
  const ort = await load<typeof Ort>(`${root}node_modules/${PEER_FILES[0]}`);
  ort.env.wasm.numThreads = 1;
  ort.env.logLevel = 'fatal';
  const session = await ort.InferenceSession.create(await readFile(file), {
    executionProviders: [{ name: 'webgpu', validationMode: 'disabled' }],
    graphOptimizationLevel: 'all',
    logSeverityLevel: 4,
    // With fixed sizes it folds the arithmetic on shapes, which would otherwise run on its CPU.
    freeDimensionOverrides: sizes,
    enableGraphCapture,
  });
  return { ort, session };
}

function mapFeeds<T>(feeds: Feeds, convert: (feed: Feeds[string], name: string) => T) {
  return Object.fromEntries(Object.entries(feeds).map(([name, it]) => [name, convert(it, name)]));
}

async function peer(model: Model): Promise<Run> {
  const { ort, session } = await openPeer(model, false);
  const tensors = mapFeeds(
    model.feeds,
    ({ type, data, dims }) => new ort.Tensor(type as 'float32', data as Float32Array, dims),
  );
  return () => session.run(tensors);
}

/** A captured graph reads and writes fixed buffers. A run still uploads and downloads them. */
async function capturingPeer(model: Model): Promise<Run> {
  const { ort, session } = await openPeer(model, true);
  const device = await ort.env.webgpu.device;
  const usage = GPUBufferUsage.STORAGE | GPUBufferUsage.COPY_SRC | GPUBufferUsage.COPY_DST;
  const uploads: (() => void)[] = [];
  const tensors = mapFeeds(model.feeds, ({ type, data, dims }) => {
    const source = bytesOf(data as Float32Array);
    // The peer reads whole vectors of 16 bytes.
    const bytes = new Uint8Array(16 * Math.ceil(source.length / 16));
    bytes.set(source);
    const buffer = device.createBuffer({ size: bytes.length, usage });
    uploads.push(() => device.queue.writeBuffer(buffer, 0, bytes));
    return ort.Tensor.fromGpuBuffer(buffer, { dataType: type as 'float32', dims });
  });
  return async () => {
    for (const upload of uploads) upload();
    const outputs = await session.run(tensors);
    await Promise.all(Object.values(outputs).map((output) => output.getData(true)));
    return outputs;
  };
}

export const ENGINES = {
  ours: ours(false),
  'ours, worker': ours(true),
  peer,
  'peer, capture': capturingPeer,
};

export type EngineName = keyof typeof ENGINES;
