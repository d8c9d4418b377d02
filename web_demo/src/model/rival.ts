// onnxruntime-web, in a worker of this page's own: it has no abort, so ending that is the only way.
import type * as Peer from 'onnxruntime-web';

import type { LoadedModel } from './loading.js';
import type { Tensors } from './tensors.js';

const PEER_URL = new URL('onnxruntime/ort.wasm.bundle.min.mjs', document.baseURI).href;

type Request =
  | (Pick<LoadedModel, 'file' | 'externalData'> & { kind: 'load'; threads: number })
  | { kind: 'run'; feeds: Tensors }
  | { kind: 'release' };
type Reply = { outputs: Tensors } | { failure: string };

/** The worker's whole script. It is sent as text, so it can use nothing else of this file. */
function serve(peerUrl: string): void {
  let peer: typeof Peer;
  let session: Peer.InferenceSession | undefined;

  async function answer(request: Request): Promise<Tensors> {
    if (request.kind === 'run') {
      const feeds = Object.entries(request.feeds).map(([name, { type, data, dims }]) => [
        name,
        new peer.Tensor(type as Peer.Tensor.Type, data, dims),
      ]);
      const outputs = Object.entries((await session?.run(Object.fromEntries(feeds))) ?? {});
      const plain = outputs.map(([name, { type, data, dims }]) => [name, { type, data, dims }]);
      return Object.fromEntries(plain);
    }
    await session?.release();
    session = undefined;
    if (request.kind === 'load') {
      peer = await import(peerUrl);
      peer.env.wasm.numThreads = request.threads;
      session = await peer.InferenceSession.create(await request.file.arrayBuffer(), {
        externalData: request.externalData,
        enableCpuMemArena: true,
        enableMemPattern: true,
      });
    }
    return {};
  }

  onmessage = ({ data: request }: MessageEvent<Request>) =>
    answer(request).then(
      (outputs) => {
        const arrays = Object.values(outputs).map(({ data }) => data);
        const transfer = arrays.flatMap((data) => (Array.isArray(data) ? [] : data.buffer));
        postMessage({ outputs } satisfies Reply, { transfer });
      },
      (error) => postMessage({ failure: String(error?.message ?? error) } satisfies Reply),
    );
}

const script = new Blob([`(${serve})(${JSON.stringify(PEER_URL)})`], { type: 'text/javascript' });
const SCRIPT_URL = URL.createObjectURL(script);

/** It outlives a race that ends well, so that it stays as warm as Sanderling's. */
let worker: Worker | undefined;

/** Lets `work` run the model in onnxruntime-web. A failure or `signal` stops that engine at once. */
export async function withRival<T>(
  { file, externalData }: LoadedModel,
  threads: number,
  signal: AbortSignal,
  work: (run: (feeds: Tensors) => Promise<Tensors>) => Promise<T>,
): Promise<T> {
  const own = worker ?? new Worker(SCRIPT_URL, { type: 'module', name: 'onnxruntime-web' });
  worker = undefined;
  try {
    await ask(own, { kind: 'load', file, externalData, threads }, signal);
    const result = await work((feeds) => {
      // As Sanderling does, it copies the inputs and hands the copies over.
      const copies = Object.entries(feeds).map(
        ([name, { type, dims, data }]) => [name, { type, dims, data: data.slice() }] as const,
      );
      const buffers = copies.flatMap(([, { data }]) => (Array.isArray(data) ? [] : data.buffer));
      return ask(own, { kind: 'run', feeds: Object.fromEntries(copies) }, signal, buffers);
    });
    await ask(own, { kind: 'release' }, signal);
    worker = own;
    return result;
  } catch (error) {
    own.terminate();
    throw error;
  }
}

function ask(to: Worker, request: Request, signal: AbortSignal, transfer: Transferable[] = []) {
  signal.throwIfAborted();
  const answered = new AbortController();
  return new Promise<Tensors>((resolve, reject) => {
    const fail = (cause: string) =>
      reject(new Error(`onnxruntime-web cannot ${request.kind} this model: ${cause}`));
    signal.addEventListener('abort', () => reject(signal.reason), { signal: answered.signal });
    to.onerror = ({ message }) => fail(message);
    to.onmessage = ({ data }: MessageEvent<Reply>) =>
      'failure' in data ? fail(data.failure) : resolve(data.outputs);
    to.postMessage(request, transfer);
  }).finally(() => answered.abort());
}
