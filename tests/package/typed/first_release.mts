// A program written against the first release. It must go on compiling and running: never change it
// to suit a later one.
import sanderling, { env, InferenceSession, SanderlingError, Tensor } from 'sanderling';
import type * as Types from 'sanderling';

function check(holds: boolean, claim: string): void {
  if (!holds) throw new Error(`It is no longer so that ${claim}.`);
}

export type Named = [
  Types.DataTypeMap,
  Types.ElementType,
  Types.TensorData,
  Types.TensorLike,
  Types.Env,
  Types.FromImageOptions,
  Types.ImageSource,
  Types.ToImageOptions,
  Types.ModelData,
  Types.Fetches,
  Types.Feed,
  Types.Value,
];

check(sanderling.Tensor === Tensor, 'the default export has the classes');
env.wasm.numThreads = 1;
env.wasm.simd = 'fixed';
env.logLevel = 'error';

let loaded = 0;
const options: Types.SessionOptions = {
  onProgress: (progress: Types.Progress) => (loaded = progress.loaded),
  signal: new AbortController().signal,
  cache: true,
  worker: true,
  memoryLimit: 1 << 24,
  graphOptimizationLevel: 'basic',
  freeDimensionOverrides: { batch: 1 },
  externalData: [],
  executionProviders: ['wasm'],
  logSeverityLevel: 3,
};
const session: InferenceSession = await InferenceSession.create('digits.onnx', options);
check(loaded > 0, 'progress is reported');

const engine: Types.EngineDescription = session.engine;
check(engine.simd === 'plain' && engine.threads === 1 && engine.worker, 'env chooses the engine');
const input: Types.ValueMetadata = session.inputMetadata[0];
check(
  input.isTensor && input.kind === 'tensor' && !input.optional && input.type === 'float32',
  'an input is described',
);
check(`${session.inputNames} ${input.shape}` === 'picture 1,1,28,28', 'names and shapes are given');
const metadata: Types.ModelMetadata = session.metadata;
check(metadata.irVersion > 0 && metadata.overridableInputs.length === 0, 'the model is described');

const picture: Types.TypedTensor<'float32'> = new Tensor('float32', new Float32Array(784));
const feeds: Types.Feeds = { picture: picture.reshape([1, 1, 28, 28]) };
const outputs: Types.Outputs = await session.run(feeds, session.outputNames);
const { probabilities } = outputs;
const total = (probabilities.data as Float32Array).reduce((sum, value) => sum + value);
check(Math.abs(total - 1) < 1e-5 && probabilities.size === 10, 'a run gives its outputs');

const target = new Tensor('float32', new Float32Array(10), [1, 10]);
await session.run(feeds, { probabilities: target });
check(`${target.data}` === `${probabilities.data}`, 'a tensor among the fetches is filled');

const plain = { type: 'float32', dims: [1, 1, 28, 28], data: new Float32Array(784) } as const;
const runOptions: Types.RunOptions = { keep: ['probabilities'], transfer: true };
const { probabilities: kept } = await session.run({ picture: plain }, runOptions);
check(kept.location === 'engine' && plain.data.length === 0, 'keep and transfer work');
check(`${await kept.getData()}` === `${target.data}`, 'a kept tensor can be read');
kept.dispose();

const explanation: Types.Explanation = await session.explain();
check(explanation.nodes.at(-1)?.op === 'Softmax', 'the graph is explained');
const profile: Types.Profile = await session.profile(feeds);
const convolutions = profile.nodes.filter(({ op, calls }) => op === 'Conv' && calls === 1);
check(convolutions.length === 3 && profile.peakBytes > 0, 'a run is profiled');

const aborted = await session.run(feeds, { signal: AbortSignal.abort('why') }).catch(String);
check(aborted === 'why', "a run rejects with its signal's reason");

const pixels = { data: Uint8ClampedArray.of(255, 0, 51, 255), width: 1, height: 1 } as ImageData;
const image = await Tensor.fromImage(pixels, { tensorFormat: 'BGR', norm: { mean: 51 } });
check(`${image.data} ${image.dims}` === '1,0,5 1,3,1,1', 'an image becomes a tensor');

await session.release();
const code: Types.ErrorCode | false = await session.run(feeds).then(
  () => false,
  (error: unknown) => error instanceof SanderlingError && error.code,
);
check(code === 'RELEASED', 'an error has its code');
