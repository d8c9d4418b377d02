import { abortable, throwIfAborted } from './abortable.js';
import { bufferToWire } from './app_buffer.js';
import { checkTarget, isHeld, itemsOf } from './engine/protocol.js';
import type {
  GenerationStart,
  GpuOutcome,
  ModelInfo,
  RunRequest,
  RunResult,
  WireBuffer,
  WireKept,
} from './engine/protocol.js';
import { env } from './env.js';
import { SanderlingError } from './errors.js';
import { generate, type GenerateOptions, type Tokens } from './generation.js';
import { KeptValue } from './kept_value.js';
import { loadModel } from './loading/load_model.js';
import type { ModelData } from './loading/source.js';
import { log } from './log.js';
import { parametersOf } from './lora_adapter.js';
import { describe, invalidInput, quote } from './messages.js';
import { modelMetadata, valueMetadata } from './metadata.js';
import type { Explanation, ModelMetadata, PortMetadata, Profile, Provider } from './metadata.js';
import { checkList, checkSignal, loadSettings } from './options.js';
import type { RunOptions, SessionOptions } from './options.js';
import { capturePictures, type FedPicture } from './pictures/picture.js';
import { announce, gpuSettings } from './providers.js';
import { callOnOriginals, markOriginal } from './proxies.js';
import { Signature } from './signature.js';
import { Submitter } from './submit_run.js';
import type { Tensor } from './tensor.js';
import { Twins } from './twins.js';
import { fromWire, type Feeds, type Value } from './values.js';
import type { AdapterDescription } from './webgpu_types.js';
import { partUrls } from './workers/binaries.js';
import { inBestPlace, type Place } from './workers/placement.js';
import { joinEngine, type PooledEngine } from './workers/pool.js';

/** The outputs' names, or an object with those keys. A tensor there receives its output. */
export type Fetches = readonly string[] | Readonly<Record<string, Tensor | null>>;

/** Outputs are typed as tensors; use `run<Value>` for a model with sequences or maps. */
export type Outputs<V extends Value = Tensor> = Record<string, V>;

/** How a session is being run. */
export interface EngineDescription {
  readonly simd: 'plain' | 'relaxed';
  readonly threads: number;
  readonly worker: boolean;
  /** With `'webgpu'`, some nodes may still run on the CPU: see `explain`. */
  readonly provider: Provider;
  readonly adapter?: AdapterDescription;
}

const NONE: readonly never[] = [];

let lastId = 0;

/** A loaded model. */
export class InferenceSession {
  static {
    callOnOriginals(this.prototype);
  }

  /** The inputs that must be fed. */
  readonly inputNames: readonly string[];
  readonly outputNames: readonly string[];
  readonly inputMetadata: readonly PortMetadata[];
  readonly outputMetadata: readonly PortMetadata[];
  readonly metadata: ModelMetadata;
  readonly engine: EngineDescription;

  readonly #engine: PooledEngine;
  readonly #id: number;
  readonly #signature: Signature;
  /** Undefined if they would count against a limit, or spare no copy. */
  readonly #twins: Twins | undefined;
  readonly #submitter: Submitter;
  #released: Promise<void> | undefined;

  private constructor(
    engine: PooledEngine,
    id: number,
    info: ModelInfo,
    adapter?: AdapterDescription,
    hasLimit = false,
  ) {
    if (!info) throw invalidInput('a session is made by InferenceSession.create(), not by new');
    markOriginal(this);
    this.#engine = engine;
    this.#id = id;
    this.#signature = new Signature(info);
    const mayKeepSpares = !hasLimit && !adapter;
    if (mayKeepSpares) this.#twins = new Twins();
    this.#submitter = new Submitter(engine, mayKeepSpares);
    this.inputMetadata = info.inputs.filter((port) => !port.hasDefault).map(valueMetadata);
    this.outputMetadata = info.outputs.map(valueMetadata);
    this.inputNames = this.inputMetadata.map(({ name }) => name);
    this.outputNames = this.outputMetadata.map(({ name }) => name);
    this.metadata = modelMetadata(info);
    const simd = engine.variant.startsWith('plain') ? 'plain' : 'relaxed';
    const place = adapter
      ? ({ provider: 'webgpu', adapter } as const)
      : ({ provider: 'wasm' } as const);
    this.engine = { simd, threads: engine.threads, worker: engine.inWorker, ...place };
  }

  /** Loads a model from a URL, a path, bytes, a Blob or a Response. */
  static create(model: ModelData, options?: SessionOptions): Promise<InferenceSession>;
  static create(
    buffer: ArrayBufferLike,
    byteOffset: number,
    byteLength?: number,
    options?: SessionOptions,
  ): Promise<InferenceSession>;
  static async create(
    model: ModelData,
    second?: SessionOptions | number,
    byteLength?: number,
    lastOptions?: SessionOptions,
  ): Promise<InferenceSession> {
    if (typeof second === 'number') {
      return InferenceSession.create(partOf(model, second, byteLength), lastOptions);
    }
    const options = second ?? {};
    checkSignal(options.signal);
    const loading = inBestPlace(options, (place) => InferenceSession.#load(model, options, place));
    return abortable(loading, options.signal, async (work) => (await work).release());
  }

  static async #load(model: ModelData, options: SessionOptions, place: Place) {
    throwIfAborted(options.signal);
    const settings = loadSettings(options, partUrls());
    const gpu = gpuSettings(options, place.inWorker);
    const engine = joinEngine(place, gpu !== undefined);
    logEngine(engine, place, options);
    const id = ++lastId;
    try {
      const info = await loadModel(engine, id, model, { ...settings, gpu }, options);
      const outcome = gpu && (await settleGpu(engine, id, options));
      return new InferenceSession(engine, id, info, outcome?.adapter, Boolean(options.memoryLimit));
    } catch (error) {
      await releaseModel(engine, id);
      return engine.blame(error);
    }
  }

  /** Runs the model. The feeds are read at once, and concurrent runs take turns. */
  run<V extends Value = Tensor>(feeds: Feeds, options?: RunOptions): Promise<Outputs<NoInfer<V>>>;
  run<V extends Value = Tensor>(
    feeds: Feeds,
    fetches: Fetches,
    options?: RunOptions,
  ): Promise<Outputs<NoInfer<V>>>;
  async run(feeds: Feeds, second?: object, third?: RunOptions): Promise<Outputs<Value>> {
    if (second !== undefined && typeof second !== 'object') {
      throw invalidInput(
        `the second argument of run is ${describe(second)}, not fetches or options`,
      );
    }
    const signature = this.#signature;
    const fetches = second && (third || signature.isFetches(second)) ? second : undefined;
    const names = fetches && (Array.isArray(fetches) ? fetches : Object.keys(fetches));
    const indices = names?.length ? signature.outputs([...new Set(names)]) : signature.allOutputs;
    const options = (third ?? (fetches ? undefined : second) ?? {}) as RunOptions;
    const targets = (Array.isArray(fetches) ? undefined : fetches) as Outputs | undefined;
    const buffers = targets && this.#buffersAmong(targets, indices);
    const hasTwins = signature.caches.length > 0 && this.#twins && !options.keep && !targets;
    const twins = hasTwins ? signature.caches.filter((index) => indices.includes(index)) : NONE;
    const { outputs } = await this.#execute(feeds, indices, options, { targets: buffers, twins });
    const values = indices.map((_, place) => fromWire(outputs[place], this.#engine));
    twins.forEach((index, place) => {
      const kept = new KeptValue(this.#engine, outputs[indices.length + place] as WireKept);
      this.#twins?.add(values[indices.indexOf(index)] as Tensor, kept);
    });
    if (this.#released) this.#twins?.keepOnly(NONE);
    const results = Object.fromEntries(
      indices.map((index, place) => [this.outputNames[index], values[place]]),
    );
    return targets ? deliver(results, targets) : results;
  }

  /** Continues the token ids of `prompt` with a decoder. Leaving the loop stops the work. */
  generate(prompt: Tokens, options?: GenerateOptions): AsyncGenerator<number, void, undefined> {
    const id = ++lastId;
    const { connection, inWorker } = this.#engine;
    const step = async (start?: GenerationStart, feeds: Feeds = {}, signal?: AbortSignal) => {
      const { token } = await this.#execute(feeds, NONE, { signal }, { generation: { id, start } });
      return token as number;
    };
    const end = () => void connection.call('endGeneration', [this.#id, id]).catch(() => undefined);
    return generate({ inWorker, step, end }, prompt, options);
  }

  /** The graph as the optimiser has left it. */
  async explain(): Promise<Explanation> {
    this.#checkAlive();
    return JSON.parse(await this.#engine.connection.call('explain', [this.#id])) as Explanation;
  }

  /** Runs the model once, and times each node. */
  async profile(feeds: Feeds, options?: Pick<RunOptions, 'signal'>): Promise<Profile> {
    const { profile } = await this.#execute(
      feeds,
      NONE,
      { signal: options?.signal },
      { profile: true },
    );
    return JSON.parse(profile as string) as Profile;
  }

  /** Frees the model once its pending runs have ended. Outputs stay valid, kept ones too. */
  release(): Promise<void> {
    this.#twins?.keepOnly(NONE);
    return (this.#released ??= this.#submitter.close(() => releaseModel(this.#engine, this.#id)));
  }

  /** Does nothing, like `endProfiling`: see `profile`. */
  startProfiling(): void {}

  endProfiling(): void {}

  #checkAlive(): void {
    if (this.#released) throw new SanderlingError('RELEASED', 'the session has been released');
  }

  /** The tensors on the GPU that are to receive outputs, by index. */
  #buffersAmong(targets: Outputs, indices: readonly number[]): RunRequest['targets'] {
    const buffers = new Map<number, WireBuffer>();
    for (const index of indices) {
      const name = this.outputNames[index];
      if (targets[name]?.location !== 'gpu-buffer') continue;
      const { gpuBuffer, type, dims } = targets[name];
      this.#checkTakesBuffers();
      buffers.set(index, bufferToWire(gpuBuffer, type, dims, `the tensor for ${quote(name)}`));
    }
    return buffers;
  }

  #checkTakesBuffers(): void {
    const { worker, provider } = this.engine;
    if (provider === 'wasm') throw invalidInput('a session on the CPU cannot use a GPUBuffer');
    if (worker) throw invalidInput('a GPUBuffer cannot reach a worker: pass worker: false');
  }

  #execute(
    feeds: Feeds,
    fetches: readonly number[],
    options: RunOptions,
    { profile = false, targets, twins, generation }: Partial<RunRequest>,
  ): Promise<RunResult> {
    const { signal, keep, transfer, activeLoraAdapters: adapters } = options;
    this.#checkAlive();
    checkSignal(signal);
    checkList('keep', keep);
    checkList('activeLoraAdapters', adapters);
    const engine = this.#engine;
    const kept: KeptValue[] = [];
    const pictures: FedPicture[] = [];
    const wires = this.#signature.feeds(feeds, kept, pictures);
    if (adapters) this.#signature.adapt(wires, parametersOf(adapters));
    if (itemsOf(wires).some((it) => it?.kind === 'buffer' && !it.id)) this.#checkTakesBuffers();
    const request: RunRequest = {
      id: ++lastId,
      session: this.#id,
      feeds: wires,
      fetches,
      keep: keep ? this.#signature.kept(keep) : NONE,
      profile,
      targets,
      twins,
      generation,
      // An adapter's tensors must outlive the run.
      transfer: Boolean(transfer) && !adapters?.length,
      // After all else that can fail, since they must be closed.
      pictures: pictures.length > 0 ? capturePictures(pictures) : undefined,
      threads: engine.beginRun(),
    };
    this.#twins?.keepOnly(kept);
    const result = this.#submitter.submit(request, kept, options);
    return abortable(result, signal, async () => {
      engine.connection.call('abort', [request.id]).catch(() => undefined);
      for (const output of (await result).outputs) {
        if (isHeld(output)) (fromWire(output, engine) as Tensor).dispose();
      }
    });
  }
}

function partOf(buffer: ModelData, offset: number, length: number | undefined): Uint8Array {
  try {
    if (!('byteLength' in Object(buffer)) || ArrayBuffer.isView(buffer)) throw new TypeError();
    return new Uint8Array(buffer as ArrayBuffer, offset, length);
  } catch {
    throw invalidInput(`${describe(buffer)} has no bytes from ${offset} with length ${length}`);
  }
}

function logEngine(
  { variant, threads }: PooledEngine,
  { inWorker, mayHaveThreads }: Place,
  options: SessionOptions,
): void {
  log(
    options,
    'info',
    `${variant} engine, ${threads} thread(s), ${inWorker ? 'worker' : 'in place'}`,
  );
  if (mayHaveThreads && threads === 1 && (env.wasm.numThreads ?? 0) >= 2) {
    log(options, 'warning', 'threads need cross-origin isolation and a worker, so one is used');
  }
}

/** Asks what came of a loaded session's wish for the GPU. */
async function settleGpu(
  engine: PooledEngine,
  id: number,
  options: SessionOptions,
): Promise<GpuOutcome> {
  const outcome = await engine.connection.call('gpuOutcome', [id]);
  announce(outcome, options);
  engine.hasGpu = outcome.adapter !== undefined;
  // A pending call keeps Node alive, which Dawn needs while it compiles.
  engine.connection.call('compiled', [id]).catch(() => undefined);
  return outcome;
}

async function releaseModel(engine: PooledEngine, id: number): Promise<void> {
  try {
    await engine.ready;
    engine.hasGrown = await engine.connection.call('release', [id]);
  } catch {
    // An engine that has stopped holds nothing.
  }
  engine.leave();
}

/** `outputs` with the caller's tensors in their places. Those on the GPU have been filled already. */
async function deliver(outputs: Outputs<Value>, targets: Outputs): Promise<Outputs<Value>> {
  for (const [name, output] of Object.entries(outputs)) {
    const target = targets[name];
    if (!target) continue;
    if (target.location !== 'gpu-buffer') await copyInto(target, output as Tensor, name);
    outputs[name] = target;
  }
  return outputs;
}

async function copyInto(target: Tensor, output: Tensor, name: string): Promise<void> {
  checkTarget(name, output, target);
  const [{ data }, values] = [target, await output.getData(true)];
  if (Array.isArray(data)) Object.assign(data, values);
  else data.set(values as never);
}
