// Compiles on onnxruntime-web and on Sanderling alike. It is never run.
import * as ort from 'sanderling';

type Session = ort.InferenceSession;

export function configure(flags: ort.Env.WebAssemblyFlags): string | undefined {
  Object.assign(ort.env.wasm, flags);
  ort.env.wasm.wasmPaths = { wasm: new URL('https://example.com/a.wasm') };
  ort.env.webgpu.profiling.ondata = ({ kernelName, endTime }) => kernelName.repeat(endTime);
  ort.env.webgl.pack = true;
  // @ts-expect-error: a misspelt name
  ort.env.wasm.numThread = 1;
  return ort.env.versions.web ?? ort.env.versions.common.trim();
}

export async function open(model: string | Uint8Array): Promise<Session> {
  const executionProviders: ort.InferenceSession.ExecutionProviderConfig[] = [
    { name: 'webgpu', preferredLayout: 'NHWC' },
    { name: 'webnn', deviceType: 'npu' },
    'wasm',
  ];
  const options: ort.InferenceSession.SessionOptions = {
    executionProviders,
    enableMemPattern: false,
  };
  // @ts-expect-error: a misspelt name
  await ort.InferenceSession.create('a.onnx', { executionProvider: ['wasm'] });
  // @ts-expect-error: a misspelt name
  options.executionProviders = [{ name: 'webgpu', preferedLayout: 'NHWC' }];
  if (typeof model === 'string') return ort.InferenceSession.create(model, options);
  return ort.InferenceSession.create(model, options);
}

export function shapes(session: Session): ort.InferenceSession.TensorValueMetadata[] {
  return session.inputMetadata.flatMap((input) => (input.isTensor ? [input] : []));
}

export async function run(session: Session, feeds: ort.InferenceSession.FeedsType) {
  const adapter: ort.LoraAdapter = await ort.LoraAdapter.create('a.onnx_adapter');
  // @ts-expect-error: a misspelt name
  await session.run(feeds, ['y'], { activeLoraAdapter: [adapter] });
  const outputs: ort.InferenceSession.ReturnType = await session.run(feeds, {
    tag: 'a',
    activeLoraAdapters: [adapter],
  });
  const y: ort.OnnxValue = outputs.y;
  const location: ort.Tensor.DataLocation = y.location;
  const first: ort.Tensor.ElementType = y.data[0];
  return [feeds.x.dims, location === 'ml-tensor', first, y.data as Float32Array];
}

export async function tensors(type: ort.Tensor.Type, data: ort.Tensor.DataType) {
  const ids: bigint = new ort.Tensor(new BigInt64Array(1)).data[0];
  const bytes: ort.TypedTensor<'uint8'> = new ort.Tensor(new Uint8ClampedArray(1));
  const words: string[] = new ort.Tensor(['a']).data;
  const picture = await ort.Tensor.fromImage('a.svg', { norm: { mean: [1, 2, 3] } });
  const pixel: number = picture.data[0];
  return [
    ids,
    bytes,
    words,
    pixel,
    picture.toDataURL(),
    new ort.Tensor(type, data, [1]),
    new ort.Tensor(data),
    new ort.Tensor('float32', data),
  ];
}

export const mock: Session = {
  inputNames: ['x'],
  outputNames: ['y'],
  inputMetadata: [{ name: 'x', isTensor: true, type: 'float32', shape: ['n'] }],
  outputMetadata: [{ name: 'y', isTensor: false }],
  run: async (feeds: ort.InferenceSession.FeedsType) => ({ y: feeds.x }),
  release: async () => undefined,
  startProfiling: () => undefined,
  endProfiling: () => undefined,
};

export const mockCreate = async (): ReturnType<typeof ort.InferenceSession.create> => mock;
