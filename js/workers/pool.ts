/** Spreads sessions over engines, shares the threads among them, and ends those that are idle. */

import { workerFile } from 'built:assets';
import { host } from '#host';
import type { Variant } from '../engine/protocol.js';
import { env } from '../env.js';
import { SanderlingError } from '../errors.js';
import { reasonOf } from '../messages.js';
import { assetUrl, chooseVariant, compile, wasmName } from './binaries.js';
import { DirectConnection, WorkerConnection, workerFailure } from './connection.js';
import type { Connection } from './connection.js';
import { Refusal, type Place } from './placement.js';

// The engine's own limit, in core/base/thread_pool.cc.
const MAX_THREADS = 64;

/** Past four, half of the logical cores tend to be hyper-threads or slow ones. */
function defaultThreads(): number {
  const cores = host.cores();
  return Math.min(cores, Math.max(4, Math.ceil(cores / 2)), 8);
}

/** Apps compute the setting from the number of cores, so it may be a fraction, negative or NaN. */
function threadBudget(): number {
  const wish = Number(env.wasm.numThreads);
  return wish > 0 ? Math.min(Math.max(1, Math.floor(wish)), MAX_THREADS) : defaultThreads();
}

let engines: PooledEngine[] = [];
let busyEngines = 0;

/** An engine, and the count of what depends on it. */
export class PooledEngine {
  readonly connection: Connection;
  /** Resolves to the URL of the workers' script once the connection is open. */
  readonly opened: Promise<string>;
  readonly ready: Promise<void>;
  /** Sessions and kept tensors. */
  users = 0;
  /** Wasm memory never shrinks, so a heap that has grown goes back only with its engine. */
  hasGrown = false;
  /** Sessions on the GPU gather in one engine, where they share a device, shaders and tensors. */
  hasGpu = false;
  readonly #module: Promise<WebAssembly.Module>;
  #hasStarted = false;
  #runs = 0;

  constructor(
    readonly key: string,
    readonly variant: Variant,
    readonly threads: number,
    readonly inWorker: boolean,
  ) {
    this.connection = inWorker ? new WorkerConnection() : new DirectConnection();
    this.#module = compile(assetUrl(wasmName(variant)));
    this.opened = this.#open();
    this.ready = this.#start();
    this.ready.catch((error: SanderlingError) => this.connection.stop(error));
  }

  /** Counts a run in, and returns its share of the threads. */
  beginRun(): number {
    if (this.#runs++ === 0) busyEngines++;
    return Math.ceil(this.threads / busyEngines);
  }

  endRun(): void {
    if (--this.#runs === 0) busyEngines--;
  }

  /** Counts a user out. One small idle engine is kept, so that the next session starts at once. */
  leave(): void {
    if (--this.users > 0) return;
    const spare = engines.find((other) => other !== this && other.users === 0);
    const surplus = this.hasGrown ? this : spare;
    surplus?.connection.stop(new SanderlingError('RELEASED', 'the session has been released'));
    forgetStopped();
  }

  /** Throws `error`, which ended a load, or a Refusal if another place may do. */
  async blame(error: unknown): Promise<never> {
    const { stopped } = this.connection;
    if (this.#hasStarted || !stopped || error !== stopped) throw error;
    await this.#module;
    throw new Refusal(stopped, this.threads > 1);
  }

  async #open(): Promise<string> {
    const url = this.inWorker || this.threads > 1 ? await findWorker() : '';
    if (!this.connection.stopped) this.connection.open?.(url);
    return url;
  }

  async #start(): Promise<void> {
    const { connection, variant, threads } = this;
    const [module, workerUrl] = await Promise.all([this.#module, this.opened]);
    if (connection.stopped) throw connection.stopped;
    await connection.start({ variant, module, threads, workerUrl });
    this.#hasStarted = true;
  }
}

async function findWorker(): Promise<string> {
  const url = assetUrl(workerFile);
  return host.workerUrl(url).catch((error: unknown) => {
    throw workerFailure(url.href, reasonOf(error));
  });
}

function forgetStopped(): void {
  engines = engines.filter((engine) => !engine.connection.stopped);
}

/** The engine for a new session, which must `leave` it. It may not be ready yet. */
export function joinEngine({ inWorker, mayHaveThreads }: Place, wantsGpu: boolean): PooledEngine {
  const budget = mayHaveThreads && host.allowsThreads(inWorker) ? threadBudget() : 1;
  const variant = chooseVariant(budget > 1);
  const threads = variant.endsWith('threads') ? budget : 1;
  const key = [variant, threads, inWorker, env.assetsUrl].join();
  forgetStopped();
  const alike = engines.filter((engine) => engine.key === key).sort((a, b) => a.users - b.users);
  const withGpu = wantsGpu ? alike.find(({ hasGpu }) => hasGpu) : undefined;
  let engine = withGpu ?? alike.at(0);
  if (!engine || (!withGpu && engine.users > 0 && inWorker && alike.length < host.cores())) {
    engine = new PooledEngine(key, variant, threads, inWorker);
    engines.push(engine);
  }
  engine.hasGpu ||= wantsGpu;
  engine.users++;
  return engine;
}
