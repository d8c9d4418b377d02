// The engines of the race behind one interface. Each is imported only when it is asked for.
import type * as LiteRt from '@litertjs/core';
import type * as OnnxRuntime from 'onnxruntime-web';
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
export type Run = () => Promise<Record<string, unknown>>;
type Open = (folder: string, feeds: Feeds, settings: Settings) => Promise<Run>;

// With the path in a variable, the bundler leaves the import to the browser.
const load = <Module>(path: string) => import(path) as Promise<Module>;

export async function openSession(folder: string, { threads, worker, plain }: Settings) {
  const { env, InferenceSession } = await load<typeof Sanderling>('/dist/sanderling.js');
  env.wasm.numThreads = threads;
  if (plain) env.wasm.simd = 'fixed';
  return InferenceSession.create(`${folder}model.onnx`, { worker });
}

const sanderling: Open = async (folder, feeds, settings) => {
  const session = await openSession(folder, settings);
  return () => session.run(feeds);
};

// The smallest of its builds, which is also the quickest to start.
const onnxruntime: Open = async (folder, feeds, { threads }) => {
  const { env, InferenceSession, Tensor } = await load<typeof OnnxRuntime>(
    '/node_modules/onnxruntime-web/dist/ort.wasm.bundle.min.mjs',
  );
  env.wasm.numThreads = threads;
  const session = await InferenceSession.create(`${folder}model.onnx`, {
    graphOptimizationLevel: 'all',
    enableCpuMemArena: true,
    enableMemPattern: true,
    logSeverityLevel: 3,
  });
  const tensors = Object.fromEntries(
    Object.entries(feeds).map(([name, { type, data, dims }]) => [
      name,
      new Tensor(type as OnnxRuntime.Tensor.Type, data as OnnxRuntime.Tensor.DataType, dims),
    ]),
  );
  return () => session.run(tensors);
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

export const ENGINES = { sanderling, onnxruntime, litert };
