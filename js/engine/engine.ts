import { host } from '#host';
import type { NumericData, Typed } from '../element_types.js';
import { SanderlingError } from '../errors.js';
import type { GpuSession } from '../gpu/session.js';
import { loadPart } from '../parts/load_part.js';
import type { CpuConversion } from '../pictures/cpu_conversion.js';
import { closeSnapshot, type WirePicture } from '../pictures/wire.js';
import type { SessionHandle, ThreadWorker } from './binding.js';
import { findGpu, type Driver } from './find_gpu.js';
import { Instance } from './instance.js';
import { Loading } from './loading.js';
import { copyFeeds, isHeld } from './protocol.js';
import type {
  EngineSetup,
  ExternalRange,
  GpuOutcome,
  LoadSettings,
  ModelInfo,
  PartUrls,
  RunRequest,
  RunResult,
  WireHeld,
  WireKept,
  WireTensor,
  WireValue,
} from './protocol.js';
import { ValueStack } from './value_stack.js';

// How long a run goes without hearing messages: an abort feels immediate, and the pauses of some
// 20 us cost a thousandth.
const SLICE_MILLISECONDS = 20;

interface Loaded {
  readonly handle: SessionHandle;
  readonly gpu?: GpuSession;
  /** Why a session that preferred the GPU has none. */
  readonly refusal?: string;
  /** Made for the first picture that needs it. */
  conversion?: CpuConversion;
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
  #parts: PartUrls = {};
  /** Loaded with the first session on the GPU, and so before any tensor lies there. */
  #driver: Driver | undefined;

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
  async begin(id: number, settings: LoadSettings): Promise<void> {
    const { found, refusal } = settings.gpu ? await findGpu(settings.gpu, settings.parts) : {};
    this.#driver ??= found?.driver;
    this.#parts = settings.parts;
    this.#loading.set(id, new Loading(this.#instance, settings, found, refusal));
  }

  /** Like `fill`, it gives back the buffer of `bytes`, for the next piece. */
  append(id: number, bytes: Uint8Array<ArrayBuffer>): ArrayBuffer {
    find(this.#loading, id).append(bytes);
    return bytes.buffer;
  }

  /** Ends the model's file, and lists the data that lies in others. */
  finish(id: number): readonly ExternalRange[] {
    return find(this.#loading, id).finish();
  }

  /** Takes the `bytes` at `position` of the external file `location`. */
  async fill(
    id: number,
    bytes: Uint8Array<ArrayBuffer>,
    location: string,
    position: number,
  ): Promise<ArrayBuffer> {
    await find(this.#loading, id).fill(bytes, location, position);
    return bytes.buffer;
  }

  async createSession(id: number): Promise<ModelInfo> {
    const loading = find(this.#loading, id);
    const { handle, info, gpu } = loading.createSession();
    this.#dropLoader(id);
    this.#sessions.set(id, { handle, gpu, refusal: loading.refusal });
    await gpu?.load();
    return info;
  }

  gpuOutcome(id: number): GpuOutcome {
    const { gpu, refusal } = find(this.#sessions, id);
    return gpu?.outcome ?? { refusal };
  }

  /** Resolves once the shaders that a session began with are compiled. */
  async compiled(id: number): Promise<void> {
    await this.#sessions.get(id)?.gpu?.compiled();
  }

  /** Frees a model, loaded or not, once its runs have ended. Tells whether the heap has grown. */
  async release(id: number): Promise<boolean> {
    this.#dropLoader(id);
    const session = this.#sessions.get(id);
    this.#sessions.delete(id);
    await session?.queue;
    session?.gpu?.destroy();
    session?.handle.delete();
    await session?.gpu?.compiled();
    return this.#instance.hasGrown;
  }

  /** The feeds are read before this returns. A short run on an idle session needs no promise. */
  run(request: RunRequest): RunResult | Promise<RunResult> {
    const session = find(this.#sessions, request.session);
    const { feeds, pictures } = request;
    if (session.queue || pictures || this.#driver?.strandedFeeds(feeds, session.gpu).length) {
      const waiting = request.transfer ? request : { ...request, feeds: copyFeeds(feeds) };
      const result = this.#enqueue(session, request, () => this.#takeTurn(session, waiting));
      return pictures ? result.finally(() => pictures.forEach(closeSnapshot)) : result;
    }
    if (session.gpu)
      return this.#enqueue(session, request, () => this.#drive(session, request, true));
    const result = this.#advance(session, request, true);
    return result ?? this.#enqueue(session, request, () => this.#drive(session, request, false));
  }

  /** Closes a generation after the runs that wait, among which its last token may be. */
  endGeneration(id: number, generation: number): Promise<void> | undefined {
    const session = this.#sessions.get(id);
    return (
      session &&
      this.#enqueue(session, { id: generation }, async () => {
        await session.queue;
        this.#instance.binding.endGeneration(session.handle, generation);
        await session.gpu?.finish(() => false);
      })
    );
  }

  abort(run: number): void {
    this.#wanted.delete(run);
  }

  explain(id: number): string {
    return this.#instance.checked(this.#instance.binding.explain(find(this.#sessions, id).handle));
  }

  read(held: WireHeld): WireTensor | Promise<WireTensor> {
    if (held.kind === 'buffer') return (this.#driver as Driver).readTensor(held);
    try {
      this.#stack.pushKept(held.id);
      return this.#stack.pop() as WireTensor;
    } finally {
      this.#instance.binding.clearStack();
    }
  }

  /** Keeps a tensor for a session, whose elements another thread writes to shared memory. */
  reserve(id: number, typed: Typed): { wire: WireKept; data: NumericData } {
    return this.#stack.reserve(typed, find(this.#sessions, id).handle);
  }

  /** With `isInUse`, the app may still have the tensor's GPUBuffer. */
  dispose(held: WireHeld, isInUse = false): void {
    if (held.kind === 'buffer') this.#driver?.disposeTensor(held, isInUse);
    else this.#stack.dispose(held.id);
  }

  stop(): void {
    this.#wanted.clear();
    for (const { gpu } of this.#sessions.values()) gpu?.destroy();
  }

  #dropLoader(id: number): void {
    this.#loading.get(id)?.destroy();
    this.#loading.delete(id);
  }

  #enqueue<T>(session: Loaded, { id }: { id: number }, run: () => Promise<T>): Promise<T> {
    this.#wanted.add(id);
    const result = run();
    const leave = () => {
      this.#wanted.delete(id);
      if (session.queue === queue) session.queue = undefined;
    };
    const queue = result.then(leave, leave);
    session.queue = queue;
    return result;
  }

  /** Starts a run after the earlier ones, reading back the feeds that it cannot take on the GPU. */
  async #takeTurn(session: Loaded, request: RunRequest): Promise<RunResult> {
    await session.queue;
    await host.pause();
    const feeds = (await this.#driver?.readBackFeeds(request.feeds, session.gpu)) ?? request.feeds;
    return this.#drive(session, { ...request, feeds }, true);
  }

  /** Takes a run to its end. Between its slices it waits for the GPU, or lets messages in. */
  async #drive(session: Loaded, request: RunRequest, first: boolean): Promise<RunResult> {
    const { handle, gpu } = session;
    const isWanted = () => this.#wanted.has(request.id);
    let result: RunResult | undefined;
    try {
      for (const picture of request.pictures ?? []) {
        if (isWanted()) await this.#feedPicture(session, picture);
      }
      for (; !result; first = false) {
        if (!first) await (gpu?.wait(isWanted) ?? host.pause());
        if (!isWanted()) throw new SanderlingError('RELEASED', 'the run was abandoned');
        gpu?.checkUsable();
        result = this.#advance(session, request, first);
      }
      await gpu?.finish(isWanted);
      return result;
    } catch (error) {
      this.#discard(result?.outputs ?? []);
      this.#instance.binding.reset(handle);
      const isRefusal = error instanceof SanderlingError && error.code === 'OUT_OF_MEMORY';
      if (gpu && isRefusal) this.#instance.binding.dropIdleBuffers(handle);
      // The first failure is the cause of any other.
      await gpu?.finish(() => false).catch(() => undefined);
      throw error;
    }
  }

  async #feedPicture(session: Loaded, picture: WirePicture): Promise<void> {
    if (!(await session.gpu?.feedPicture(picture))) {
      const { CpuConversion } = await loadPart('pictures', this.#parts);
      session.conversion ??= new CpuConversion(this.#instance, this.#stack, session.handle);
      await session.conversion.feed(picture);
    }
    closeSnapshot(picture);
  }

  /** Works on a run for one slice of time. Unless it must go on, the session is left reset. */
  #advance(session: Loaded, request: RunRequest, first: boolean): RunResult | undefined {
    const instance = this.#instance;
    const { binding } = instance;
    let paused = false;
    try {
      if (request.threads !== this.#threads) binding.limitThreads(request.threads);
      this.#threads = request.threads;
      if (first) this.#start(session, request);
      paused = !instance.checked(binding.step(session.handle, SLICE_MILLISECONDS));
      if (paused) return undefined;
      if (request.generation) return { outputs: [], token: binding.token(session.handle) };
      return this.#collect(session, request);
    } finally {
      binding.clearStack();
      if (!paused) binding.reset(session.handle);
    }
  }

  #start({ handle, gpu }: Loaded, { feeds, profile, generation }: RunRequest): void {
    const instance = this.#instance;
    feeds.forEach((feed, index) => {
      if (feed === undefined) return;
      if (feed?.kind === 'buffer') return gpu?.feed(index, feed);
      this.#stack.push(feed, handle);
      instance.checked(instance.binding.feed(handle, index));
    });
    if (!generation) return instance.checked(instance.binding.start(handle, profile));
    if (generation.start) {
      this.#stack.push(generation.start.prompt, handle);
      instance.checked(instance.binding.beginGeneration(handle, generation.id, generation.start));
    }
    instance.checked(instance.binding.startToken(handle, generation.id));
  }

  #collect({ handle, gpu }: Loaded, request: RunRequest): RunResult {
    const { fetches, keep, twins = [], targets, profile } = request;
    const instance = this.#instance;
    const take = (index: number, isKept: boolean) => {
      instance.checked(instance.binding.pushOutput(handle, index));
      return isKept ? this.#stack.keep() : this.#stack.pop();
    };
    const outputs: WireValue[] = [];
    try {
      for (const index of fetches) {
        const target = targets?.get(index);
        outputs.push(
          gpu && (target || gpu.leavesOnGpu(index))
            ? gpu.output(index, target, () => take(index, false))
            : take(index, keep.includes(index)),
        );
      }
      for (const index of twins) outputs.push(take(index, true));
      if (!profile) return { outputs };
      return { outputs, profile: instance.checked(instance.binding.profile(handle)) };
    } catch (error) {
      this.#discard(outputs);
      throw error;
    }
  }

  #discard(outputs: readonly WireValue[]): void {
    for (const output of outputs) if (isHeld(output)) this.dispose(output);
  }
}

function find<T>(models: Map<number, T>, id: number): T {
  const model = models.get(id);
  if (!model) throw new SanderlingError('RELEASED', 'the session has been released');
  return model;
}
