import { host } from '#host';
import { SanderlingError } from '../errors.js';
import type { LoaderHandle, SessionHandle, ThreadWorker } from './binding.js';
import { Instance } from './instance.js';
import { copyTensor, mapTensors } from './protocol.js';
import type {
  EngineSetup,
  ExternalRange,
  LoadSettings,
  ModelInfo,
  RunRequest,
  RunResult,
  WireTensor,
  WireValue,
} from './protocol.js';
import { ValueStack } from './value_stack.js';

// How long a run goes without hearing messages: an abort feels immediate, and the pauses of some
// 20 us cost a thousandth.
const SLICE_MILLISECONDS = 20;

interface Loading {
  readonly loader: LoaderHandle;
  ranges: readonly ExternalRange[];
}

interface Loaded {
  readonly handle: SessionHandle;
  /** Settles after the last run that had to wait or pause. Undefined while the session is idle. */
  queue?: Promise<void>;
}

/** Drives one wasm instance. A worker offers these methods by messages. */
export class Engine {
  readonly #instance: Instance;
  readonly #stack: ValueStack;
  readonly #loading = new Map<number, Loading>();
  readonly #sessions = new Map<number, Loaded>();
  /** The runs that wait or have paused, and have not been aborted. */
  readonly #wanted = new Set<number>();
  #threads: number;

  private constructor(instance: Instance, threads: number) {
    this.#instance = instance;
    this.#stack = new ValueStack(instance);
    this.#threads = threads;
  }

  /** The threads belong to the caller, who ends them along with the engine. */
  static async create(setup: EngineSetup, spawnThread: () => ThreadWorker): Promise<Engine> {
    return new Engine(await Instance.create(setup, spawnThread), setup.threads);
  }

  /** Begins to load a model, which is known by `id` from then on. */
  begin(id: number, { level, overrides, memoryLimit }: LoadSettings): void {
    const instance = this.#instance;
    const loader = instance.checked(instance.binding.newLoader(level, overrides, memoryLimit));
    this.#loading.set(id, { loader, ranges: [] });
  }

  /** Like `fill`, it gives back the buffer of `bytes`, for the next piece. */
  append(id: number, bytes: Uint8Array<ArrayBuffer>): ArrayBuffer {
    const instance = this.#instance;
    instance.stage(bytes);
    instance.checked(instance.binding.append(find(this.#loading, id).loader));
    return bytes.buffer;
  }

  /** Ends the model's file, and lists the data that lies in others. */
  finish(id: number): readonly ExternalRange[] {
    const loading = find(this.#loading, id);
    loading.ranges = this.#instance.checked(this.#instance.binding.finish(loading.loader));
    return loading.ranges;
  }

  /** Takes the `bytes` at `position` of the external file `location`. */
  fill(
    id: number,
    bytes: Uint8Array<ArrayBuffer>,
    location: string,
    position: number,
  ): ArrayBuffer {
    const instance = this.#instance;
    const { loader, ranges } = find(this.#loading, id);
    ranges.forEach((range, index) => {
      const start = Math.max(range.offset, position);
      const end = Math.min(range.offset + range.length, position + bytes.length);
      if (start >= end || range.location !== location) return;
      const address = instance.checked(instance.binding.externalAddress(loader, index));
      const piece = bytes.subarray(start - position, end - position);
      instance.write(address + start - range.offset, piece);
    });
    return bytes.buffer;
  }

  createSession(id: number): ModelInfo {
    const instance = this.#instance;
    const handle = instance.checked(instance.binding.createSession(find(this.#loading, id).loader));
    this.#dropLoader(id);
    this.#sessions.set(id, { handle });
    return instance.checked(instance.binding.info(handle));
  }

  /** Frees a model, loaded or not, once its runs have ended. Tells whether the heap has grown. */
  async release(id: number): Promise<boolean> {
    this.#dropLoader(id);
    const session = this.#sessions.get(id);
    this.#sessions.delete(id);
    await session?.queue;
    session?.handle.delete();
    return this.#instance.hasGrown;
  }

  /** The feeds are read before this returns. A short run on an idle session needs no promise. */
  run(request: RunRequest): RunResult | Promise<RunResult> {
    const session = find(this.#sessions, request.session);
    const { handle, queue } = session;
    if (!queue) {
      const result = this.#advance(handle, request, true);
      return result ?? this.#enqueue(session, request, this.#resume(handle, request, false));
    }
    const feeds = request.feeds.map((feed) => feed && mapTensors(feed, copyTensor));
    const waiting = request.transfer ? request : { ...request, feeds };
    const turn = queue.then(() => this.#resume(handle, waiting, true));
    return this.#enqueue(session, request, turn);
  }

  abort(run: number): void {
    this.#wanted.delete(run);
  }

  explain(id: number): string {
    return this.#instance.checked(this.#instance.binding.explain(find(this.#sessions, id).handle));
  }

  read(kept: number): WireTensor {
    try {
      this.#stack.pushKept(kept);
      return this.#stack.pop() as WireTensor;
    } finally {
      this.#instance.binding.clearStack();
    }
  }

  dispose(kept: number): void {
    this.#stack.dispose(kept);
  }

  stop(): void {
    this.#wanted.clear();
  }

  #dropLoader(id: number): void {
    this.#loading.get(id)?.loader.delete();
    this.#loading.delete(id);
  }

  #enqueue(session: Loaded, { id }: RunRequest, result: Promise<RunResult>): Promise<RunResult> {
    this.#wanted.add(id);
    const leave = () => {
      this.#wanted.delete(id);
      if (session.queue === queue) session.queue = undefined;
    };
    const queue = result.then(leave, leave);
    session.queue = queue;
    return result;
  }

  async #resume(handle: SessionHandle, request: RunRequest, first: boolean): Promise<RunResult> {
    for (; ; first = false) {
      await host.pause();
      if (!this.#wanted.has(request.id)) {
        this.#instance.binding.reset(handle);
        throw new SanderlingError('RELEASED', 'the run was abandoned');
      }
      const result = this.#advance(handle, request, first);
      if (result) return result;
    }
  }

  /** Works on a run for one slice of time. Unless it must go on, the session is left reset. */
  #advance(handle: SessionHandle, request: RunRequest, first: boolean): RunResult | undefined {
    const instance = this.#instance;
    const { binding } = instance;
    let paused = false;
    try {
      if (request.threads !== this.#threads) binding.limitThreads(request.threads);
      this.#threads = request.threads;
      if (first) this.#start(handle, request);
      paused = !instance.checked(binding.step(handle, SLICE_MILLISECONDS));
      return paused ? undefined : this.#collect(handle, request);
    } finally {
      binding.clearStack();
      if (!paused) binding.reset(handle);
    }
  }

  #start(handle: SessionHandle, { feeds, profile }: RunRequest): void {
    const instance = this.#instance;
    for (let index = 0; index < feeds.length; index++) {
      const feed = feeds[index];
      if (feed === undefined) continue;
      this.#stack.push(feed, handle);
      instance.checked(instance.binding.feed(handle, index));
    }
    instance.checked(instance.binding.start(handle, profile));
  }

  #collect(handle: SessionHandle, { fetches, keep, profile }: RunRequest): RunResult {
    const instance = this.#instance;
    const outputs: WireValue[] = [];
    try {
      for (const index of fetches) {
        instance.checked(instance.binding.pushOutput(handle, index));
        outputs.push(keep.includes(index) ? this.#stack.keep() : this.#stack.pop());
      }
      if (!profile) return { outputs };
      return { outputs, profile: instance.checked(instance.binding.profile(handle)) };
    } catch (error) {
      for (const output of outputs) if (output?.kind === 'kept') this.dispose(output.id);
      throw error;
    }
  }
}

function find<T>(models: Map<number, T>, id: number): T {
  const model = models.get(id);
  if (!model) throw new SanderlingError('RELEASED', 'the session has been released');
  return model;
}
