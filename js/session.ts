import { host } from '#host';
import { abortable } from './abortable.js';
import type { ModelInfo, RunRequest, RunResult } from './engine/protocol.js';
import { env } from './env.js';
import { SanderlingError } from './errors.js';
import type { KeptValue } from './kept_value.js';
import { loadModel } from './loading/load_model.js';
import type { ModelData } from './loading/source.js';
import { describe, invalidInput, quote } from './messages.js';
import { modelMetadata, valueMetadata } from './metadata.js';
import type { Explanation, ModelMetadata, Profile, ValueMetadata } from './metadata.js';
import { checkList, checkSignal, loadSettings, log } from './options.js';
import type { RunOptions, SessionOptions } from './options.js';
import { Signature } from './signature.js';
import { submitRun, withCopiesOf } from './submit_run.js';
import type { Tensor } from './tensor.js';
import { fromWire, type Feed, type Value } from './values.js';
import { partUrls } from './workers/binaries.js';
import { joinEngine, type PooledEngine } from './workers/pool.js';

export type Feeds = Readonly<Record<string, Feed | undefined>>;

/** The outputs' names, or an object with those keys. A tensor there receives its output. */
export type Fetches = readonly string[] | Readonly<Record<string, Tensor | null>>;

/** Outputs are typed as tensors; use `run<Value>` for a model with sequences or maps. */
export type Outputs<V extends Value = Tensor> = Record<string, V>;

/** How a session is being run. */
export interface EngineDescription {
  readonly simd: 'plain' | 'relaxed';
  readonly threads: number;
  readonly worker: boolean;
}

const NONE: readonly never[] = [];

let lastId = 0;

/** A loaded model. */
export class InferenceSession {
  /** The inputs that must be fed. */
  readonly inputNames: readonly string[];
  readonly outputNames: readonly string[];
  readonly inputMetadata: readonly ValueMetadata[];
  readonly outputMetadata: readonly ValueMetadata[];
  readonly metadata: ModelMetadata;
  readonly engine: EngineDescription;

  readonly #engine: PooledEngine;
  readonly #id: number;
  readonly #signature: Signature;
  /** Settles when the runs that had to wait for a feed have been submitted. */
  #submissions: Promise<unknown> | undefined;
  #released: Promise<void> | undefined;

  private constructor(engine: PooledEngine, id: number, info: ModelInfo) {
    if (!info) throw invalidInput('a session is made by InferenceSession.create(), not by new');
    this.#engine = engine;
    this.#id = id;
    this.#signature = new Signature(info);
    this.inputMetadata = info.inputs.filter((port) => !port.hasDefault).map(valueMetadata);
    this.outputMetadata = info.outputs.map(valueMetadata);
    this.inputNames = this.inputMetadata.map(({ name }) => name);
    this.outputNames = this.outputMetadata.map(({ name }) => name);
    this.metadata = modelMetadata(info);
    const simd = engine.variant.startsWith('plain') ? 'plain' : 'relaxed';
    this.engine = { simd, threads: engine.threads, worker: engine.inWorker };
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
    options: SessionOptions | number = {},
    byteLength?: number,
    lastOptions?: SessionOptions,
  ): Promise<InferenceSession> {
    if (typeof options === 'number') {
      return InferenceSession.create(partOf(model, options, byteLength), lastOptions);
    }
    const settings = loadSettings(options, partUrls());
    const engine = joinEngine(options.worker ?? host.isMainThread());
    logEngine(engine, options);
    const id = ++lastId;
    const loading = loadModel(engine, id, model, settings, options).then(
      (info) => new InferenceSession(engine, id, info),
      async (error: unknown) => {
        await releaseModel(engine, id);
        throw error;
      },
    );
    return abortable(loading, options.signal, async (work) => (await work).release());
  }

  /** Runs the model. The feeds are read at once, and concurrent runs take turns. */
  run<V extends Value = Tensor>(feeds: Feeds, options?: RunOptions): Promise<Outputs<NoInfer<V>>>;
  run<V extends Value = Tensor>(
    feeds: Feeds,
    fetches: Fetches,
    options?: RunOptions,
  ): Promise<Outputs<NoInfer<V>>>;
  async run(feeds: Feeds, second?: object, third?: RunOptions): Promise<Outputs<Value>> {
    if (second !== undefined && (typeof second !== 'object' || second === null)) {
      throw invalidInput(
        `the second argument of run is ${describe(second)}, not fetches or options`,
      );
    }
    const signature = this.#signature;
    const fetches = second && (third || signature.isFetches(second)) ? second : undefined;
    const names = fetches && (Array.isArray(fetches) ? fetches : Object.keys(fetches));
    const indices = names?.length ? signature.outputs([...new Set(names)]) : signature.allOutputs;
    const options = (third ?? (fetches ? undefined : second) ?? {}) as RunOptions;
    const { outputs } = await this.#execute(feeds, indices, options, false);
    const entries = indices.map((index, place): [string, Value] => {
      const name = this.outputNames[index];
      const value = fromWire(outputs[place], this.#engine);
      const target = !Array.isArray(fetches) && (fetches as Outputs | undefined)?.[name];
      return [name, target ? copyInto(target, value as Tensor, name) : value];
    });
    return Object.fromEntries(entries);
  }

  /** The graph as the optimiser has left it. */
  async explain(): Promise<Explanation> {
    this.#checkAlive();
    return JSON.parse(await this.#engine.connection.call('explain', [this.#id])) as Explanation;
  }

  /** Runs the model once, and times each node. */
  async profile(feeds: Feeds, options: Pick<RunOptions, 'signal'> = {}): Promise<Profile> {
    const { profile } = await this.#execute(feeds, NONE, { signal: options.signal }, true);
    return JSON.parse(profile as string) as Profile;
  }

  /** Frees the model once its pending runs have ended. Outputs stay valid, kept ones too. */
  release(): Promise<void> {
    const release = () => releaseModel(this.#engine, this.#id);
    return (this.#released ??= this.#submissions?.then(release) ?? release());
  }

  /** Does nothing, like `endProfiling`: see `profile`. */
  startProfiling(): void {}

  endProfiling(): void {}

  #checkAlive(): void {
    if (this.#released) throw new SanderlingError('RELEASED', 'the session has been released');
  }

  #execute(
    feeds: Feeds,
    fetches: readonly number[],
    { signal, keep, transfer }: RunOptions,
    profile: boolean,
  ): Promise<RunResult> {
    this.#checkAlive();
    checkSignal(signal);
    checkList('keep', keep);
    const engine = this.#engine;
    const kept: KeptValue[] = [];
    const request: RunRequest = {
      id: ++lastId,
      session: this.#id,
      feeds: this.#signature.feeds(feeds, kept),
      fetches,
      keep: keep ? this.#signature.kept(keep) : NONE,
      profile,
      transfer: Boolean(transfer),
      threads: engine.beginRun(),
    };
    for (const value of kept) value.hold();
    const end = () => {
      engine.endRun();
      for (const value of kept) value.drop();
    };
    const result = this.#submit(request, kept, signal);
    result.then(end, end);
    return abortable(result, signal, async () => {
      engine.connection.call('abort', [request.id]).catch(() => undefined);
      for (const output of (await result).outputs) {
        if (output?.kind === 'kept') (fromWire(output, engine) as Tensor).dispose();
      }
    });
  }

  async #submit(request: RunRequest, kept: KeptValue[], signal?: AbortSignal): Promise<RunResult> {
    const engine = this.#engine;
    const foreign = kept.filter((value) => value.engine !== engine);
    if (foreign.length > 0) {
      const copying = withCopiesOf(foreign, request);
      this.#submissions = Promise.allSettled([this.#submissions, copying]).then(() => undefined);
      request = await copying;
      signal?.throwIfAborted();
    }
    return submitRun(engine, request);
  }
}

// The names under which onnxruntime-web has these types.
// eslint-disable-next-line @typescript-eslint/no-namespace
export declare namespace InferenceSession {
  export type SessionOptions = import('./options.js').SessionOptions;
  export type RunOptions = import('./options.js').RunOptions;
  export type ValueMetadata = import('./metadata.js').ValueMetadata;
  export type FeedsType = Feeds;
  export type FetchesType = Fetches;
  export type ReturnType = Outputs;
  export type OnnxValueMapType = Outputs;
}

function partOf(buffer: ModelData, offset: number, length: number | undefined): Uint8Array {
  try {
    if (!('byteLength' in Object(buffer)) || ArrayBuffer.isView(buffer)) throw new TypeError();
    return new Uint8Array(buffer as ArrayBuffer, offset, length);
  } catch {
    throw invalidInput(`${describe(buffer)} has no bytes from ${offset} with length ${length}`);
  }
}

function logEngine({ variant, threads, inWorker }: PooledEngine, options: SessionOptions): void {
  log(
    options,
    'info',
    `${variant} engine, ${threads} thread(s), ${inWorker ? 'worker' : 'in place'}`,
  );
  if (threads === 1 && (env.wasm.numThreads ?? 0) > 1) {
    log(options, 'warning', 'threads need cross-origin isolation and a worker, so one is used');
  }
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

function copyInto(target: Tensor, output: Tensor, name: string): Tensor {
  if (target.type !== output?.type || String(target.dims) !== String(output.dims)) {
    throw invalidInput(
      `the output ${quote(name)} is ${output?.type}[${output?.dims}], ` +
        `but the tensor given for it is ${target.type}[${target.dims}]`,
    );
  }
  const { data } = target;
  if (Array.isArray(data)) Object.assign(data, output.data);
  else data.set(output.data as never);
  return target;
}
