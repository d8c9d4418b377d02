import { host } from '#host';
import { throwIfAborted } from '../abortable.js';
import type { ThreadWorker } from '../engine/binding.js';
import { invoke, type Caller, type Method, type Result } from '../engine/calls.js';
import { Engine } from '../engine/engine.js';
import type { EngineSetup, ModelInfo, RunRequest, RunResult } from '../engine/protocol.js';
import { startThread } from '../engine/threads.js';
import { SanderlingError } from '../errors.js';
import type { HostWorker } from '../hosts/host.js';
import type { LoadJob, Notice } from '../loading/model_loader.js';
import { reasonOf } from '../messages.js';
import { Mailbox, PATIENCE_MILLISECONDS } from './mailbox.js';
import type { ForThread, News, Reply, Request } from './messages.js';

type Listener = (notice: Notice) => void;

/** The way to one Engine, in a worker or on this thread. */
export abstract class Connection implements Caller {
  /** Why the engine no longer answers. */
  stopped: SanderlingError | undefined;
  protected readonly threads: ThreadWorker[] = [];

  /** Starts the worker, if there is one, so that it boots while the module compiles. */
  open?(workerUrl: string): void;

  /** Has the worker load a model by itself. It begins before the engine has started. */
  download?(job: LoadJob, notify: Listener, signal?: AbortSignal): Promise<ModelInfo>;

  /** Takes a run without a message if it can, and reads its feeds before it returns. */
  runAtOnce?(request: RunRequest): Promise<RunResult> | undefined;

  /** Resolves when the engine takes calls. */
  abstract start(setup: EngineSetup): Promise<void>;

  abstract call<M extends Method>(
    method: M,
    args: Parameters<Engine[M]>,
    transfer?: Transferable[],
  ): Promise<Result<M>>;

  /** Ends the engine. Calls that are pending, and all later ones, fail with `error`. */
  stop(error: SanderlingError): void {
    this.stopped ??= error;
    for (const thread of this.threads.splice(0)) thread.terminate();
  }

  /** After a trap or the death of its worker, nothing in an engine can be trusted. */
  protected crash(reason: string): void {
    const message = `the engine has stopped (${reason}): create the session again`;
    this.stop(new SanderlingError('ENGINE_STOPPED', message));
  }
}

export class DirectConnection extends Connection {
  #engine: Engine | undefined;

  async start(setup: EngineSetup): Promise<void> {
    this.#engine = await Engine.create(setup, () => {
      const thread = startThread(setup);
      this.threads.push(thread);
      return thread;
    });
  }

  async call<M extends Method>(method: M, args: Parameters<Engine[M]>): Promise<Result<M>> {
    try {
      if (!this.#engine) throw this.stopped;
      const result = invoke(this.#engine, method, args);
      return (result instanceof Promise ? await result : result) as Result<M>;
    } catch (error) {
      if (!(error instanceof SanderlingError)) this.crash(String(error));
      throw this.stopped ?? error;
    }
  }

  override stop(error: SanderlingError): void {
    super.stop(error);
    this.#engine?.stop();
    this.#engine = undefined;
  }
}

interface Pending {
  resolve(result: unknown): void;
  reject(error: unknown): void;
  notify?: Listener;
}

export class WorkerConnection extends Connection {
  readonly #pending = new Map<number, Pending>();
  #worker: HostWorker | undefined;
  #setup: EngineSetup | undefined;
  #started = false;
  #lastId = 0;
  #mailbox: Mailbox | undefined;
  /** When the last run began. */
  #lastRun = -Infinity;

  override open(workerUrl: string): void {
    const onDeath = (reason: string) =>
      this.#started ? this.crash(reason) : this.stop(workerFailure(workerUrl, reason));
    const onMessage = (data: unknown) => {
      const received = data as Reply | News | ForThread;
      if ('thread' in received) this.#passOn(received);
      else if ('notice' in received) this.#pending.get(received.id)?.notify?.(received.notice);
      else this.#receive(received);
    };
    try {
      this.#worker = host.startWorker(workerUrl, 'sanderling', { onMessage, onDeath });
    } catch (error) {
      onDeath(reasonOf(error));
    }
  }

  async start(setup: EngineSetup): Promise<void> {
    this.#setup = setup;
    await this.#send({ id: ++this.#lastId, method: 'create', args: [setup] }, []);
    this.#started = true;
  }

  call<M extends Method>(
    method: M,
    args: Parameters<Engine[M]>,
    transfer: Transferable[] = [],
  ): Promise<Result<M>> {
    const request = { id: ++this.#lastId, method, args };
    const mailbox = method === 'run' && this.#isInTightLoop() && (this.#mailbox ??= new Mailbox());
    const message = mailbox ? { ...request, mailbox: mailbox.memory } : request;
    return this.#send(message, transfer) as Promise<Result<M>>;
  }

  override runAtOnce(request: RunRequest): Promise<RunResult> | undefined {
    // It must not overtake a message.
    if (!this.#mailbox || this.#pending.size > 0 || this.stopped) return undefined;
    const start = performance.now();
    const result = this.#mailbox.ask(request);
    if (result === 'unasked') return undefined;
    this.#lastRun = start;
    return result === 'later'
      ? (this.#expect(-request.id) as Promise<RunResult>)
      : Promise.resolve(result);
  }

  override async download(
    job: LoadJob,
    notify: Listener,
    signal?: AbortSignal,
  ): Promise<ModelInfo> {
    throwIfAborted(signal);
    const cancel = () =>
      this.#send({ id: ++this.#lastId, method: 'cancel', args: [job.id] }, []).catch(
        () => undefined,
      );
    // As on this thread, a listener that throws ends the load with its error.
    const thrown: unknown[] = [];
    const listen = (notice: Notice) => {
      try {
        if (thrown.length === 0 && !signal?.aborted) notify(notice);
      } catch (error) {
        thrown.push(error);
        void cancel();
      }
    };
    signal?.addEventListener('abort', cancel);
    const request: Request = { id: ++this.#lastId, method: 'download', args: [job] };
    const [outcome] = await Promise.allSettled([this.#send(request, [], listen)]);
    signal?.removeEventListener('abort', cancel);
    if (thrown.length > 0) throw thrown[0];
    if (outcome.status === 'rejected') throw outcome.reason;
    return outcome.value as ModelInfo;
  }

  override stop(error: SanderlingError): void {
    super.stop(error);
    this.#worker?.terminate();
    this.#worker = undefined;
    for (const { reject } of this.#pending.values()) reject(this.stopped);
    this.#pending.clear();
  }

  /** Notes that a run begins, and tells whether the last one was short and has only just ended. */
  #isInTightLoop(): boolean {
    const [last, now] = [this.#lastRun, performance.now()];
    this.#lastRun = now;
    const isTight = now - last < PATIENCE_MILLISECONDS && this.#pending.size === 0;
    return isTight && host.allowsThreads(true) && host.cores() > 1;
  }

  #send(request: Request, transfer: Transferable[], notify?: Listener): Promise<unknown> {
    if (!this.#worker) return Promise.reject(this.stopped);
    try {
      this.#worker.post(request, transfer);
    } catch (cause) {
      const message = `the data cannot be sent to the engine's worker (${reasonOf(cause)})`;
      return Promise.reject(new SanderlingError('INVALID_INPUT', message, { cause }));
    }
    return this.#expect(request.id, notify);
  }

  #expect(id: number, notify?: Listener): Promise<unknown> {
    if (this.#pending.size === 0) this.#worker?.keepAlive(true);
    return new Promise((resolve, reject) => this.#pending.set(id, { resolve, reject, notify }));
  }

  #passOn({ thread, message }: ForThread): void {
    if (this.stopped || !this.#setup) return;
    (this.threads[thread] ??= startThread(this.#setup)).postMessage(message);
  }

  #receive({ id, result, error }: Reply): void {
    const pending = this.#pending.get(id);
    if (!error) pending?.resolve(result);
    else if (error.code) pending?.reject(new SanderlingError(error.code, error.message));
    else return this.crash(error.message);
    this.#pending.delete(id);
    if (this.#pending.size === 0) this.#worker?.keepAlive(false);
  }
}

export function workerFailure(url: string, reason: string): SanderlingError {
  const message = `the engine's worker did not start from ${url} (${reason})`;
  return new SanderlingError(
    'ENGINE_UNAVAILABLE',
    `${message}. ${host.workerRemedy}; or set env.assetsUrl to where the package's dist folder ` +
      'is hosted; or pass worker: false',
  );
}
