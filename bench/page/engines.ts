// The engines of the race behind one interface. Each is imported only when it is asked for.
import type * as LiteRt from '@litertjs/core';
import type * as Sanderling from 'sanderling';

type Feeds = Record<string, Sanderling.TensorLike>;

export type EngineName = keyof typeof ENGINES;

export interface Settings {
  threads: number;
  /** Whether ours runs in its worker. The others always run in the page. */
  worker: boolean;
  /** Whether ours is kept from relaxed SIMD. */
  plain: boolean;
}

/** Runs the model on the feeds that it was opened with. */
export interface Run {
  (fetches?: string[]): Promise<Record<string, unknown>>;
  release?(): Promise<void>;
}
type Open = (folder: string, feeds: Feeds, settings: Settings) => Promise<Run>;

// With the path in a variable, the bundler leaves the import to the browser.
const load = <Module>(path: string) => import(path) as Promise<Module>;

export type OnnxEngine = keyof typeof MODULES;

const MODULES = {
  sanderling: '/dist/sanderling.js',
  // Another build of ours.
  baseline: '/baseline/sanderling.js',
  // The smallest of its builds, which is also the quickest to start.
  onnxruntime: '/node_modules/onnxruntime-web/dist/ort.wasm.bundle.min.mjs',
};
const PEER_OPTIONS = {
  graphOptimizationLevel: 'all',
  enableCpuMemArena: true,
  enableMemPattern: true,
  logSeverityLevel: 3,
} as const;

/** Either engine, as far as the peer has our API. */
export async function loadEngine(engine: OnnxEngine, { threads, plain }: Settings) {
  const api = await load<typeof Sanderling>(MODULES[engine]);
  api.env.wasm.numThreads = threads;
  if (plain && engine !== 'onnxruntime') api.env.wasm.simd = 'fixed';
  return api;
}

export async function openModel(engine: OnnxEngine, url: string, settings: Settings) {
  const { InferenceSession } = await loadEngine(engine, settings);
  return InferenceSession.create(
    url,
    engine === 'onnxruntime' ? PEER_OPTIONS : { worker: settings.worker },
  );
}

export function openSession(folder: string, settings: Settings) {
  return openModel('sanderling', `${folder}model.onnx`, settings);
}

function runOf(session: Sanderling.InferenceSession, feeds: Sanderling.Feeds): Run {
  const run = (fetches?: string[]) => (fetches ? session.run(feeds, fetches) : session.run(feeds));
  return Object.assign(run, { release: () => session.release() });
}

function ourBuild(engine: OnnxEngine): Open {
  return async (folder, feeds, settings) => {
    const session = await openModel(engine, `${folder}model.onnx`, settings);
    return runOf(session, feeds);
  };
}

const [sanderling, baseline] = [ourBuild('sanderling'), ourBuild('baseline')];

const alone: Open = (folder, feeds, settings) =>
  sanderling(folder, feeds, { ...settings, threads: 1 });

const onnxruntime: Open = async (folder, feeds, settings) => {
  const { Tensor } = await loadEngine('onnxruntime', settings);
  const session = await openModel('onnxruntime', `${folder}model.onnx`, settings);
  const tensors = Object.fromEntries(
    Object.entries(feeds).map(([name, { type, data, dims }]) => [
      name,
      new Tensor(type as 'float32', data as Float32Array, dims),
    ]),
  );
  return runOf(session, tensors);
};

// For networks from one picture to one tensor. The picture is put in its layout beforehand.
const litert: Open = async (folder, feeds, { threads }) => {
  const { loadLiteRt, loadAndCompile, Tensor } = await import('@litertjs/core');
  await loadLiteRt('/node_modules/@litertjs/core/wasm/', { threads: threads > 1 });
  const options: LiteRt.CompileOptions = {
    accelerator: 'wasm',
    cpuOptions: { numThreads: threads },
  };
  const model = await loadAndCompile(`${folder}model.tflite`, options);
  const { data, dims } = feeds.input as { data: Float32Array; dims: readonly number[] };
  const [batch = 1, channels = 1, height = 1, width = 1] = dims;
  const pixels = data.map(
    (_, index) => data[(index % channels) * height * width + Math.floor(index / channels)] ?? 0,
  );
  return async () => {
    const input = new Tensor(pixels, [batch, height, width, channels]);
    const results = await model.run(input);
    const [output] = results.map((result) => ({
      type: 'float32',
      data: result.toTypedArray(),
      dims: [...result.type.layout.dimensions],
    }));
    for (const tensor of [input, ...results]) tensor.delete();
    return { output };
  };
};

export const ENGINES = { sanderling, baseline, alone, onnxruntime, litert };
