import type { Source } from '../loading/source.js';
import type { Gpu } from '../webgpu_types.js';

export interface WorkerListeners {
  onMessage(message: unknown): void;
  onDeath(reason: string): void;
}

export interface HostWorker {
  post(message: unknown, transfer: Transferable[]): void;
  /** Whether the worker keeps Node's process alive. At first it does not. */
  keepAlive(alive: boolean): void;
  terminate(): void;
}

/** On whose behalf a worker downloads. */
export interface Page {
  /** What locations are relative to. */
  readonly baseUrl: string;
  readonly referrer: string;
}

/** All that differs between browsers and Node. `#host` is the one that a bundle is built for. */
export interface Host {
  cores(): number;
  isMainThread(): boolean;
  /** Whether an engine can have threads, in a worker of its own or else on this thread. */
  allowsThreads(inWorker: boolean): boolean;
  /** Resolves once waiting messages and timers have had their turn. */
  pause(): Promise<void>;
  /** This thread's WebGPU. The error of a host without it is a clause that says why. */
  gpu(): Promise<Gpu>;
  /** The URL that `location` means here; in Node, a path becomes a `file:` URL. */
  resolve(location: string): URL;
  /** The page, if a worker's `fetch` of `locations` would get what this thread's does, as soon. */
  pageForWorkers?(locations: readonly string[]): Page | undefined;
  /** Fetches one of the package's own files. A file on disk comes as its bytes. */
  fetchAsset(url: URL): Promise<Response | Uint8Array<ArrayBuffer>>;
  /** Reads a `file:` URL, where the host can. */
  openFile?(url: URL): Promise<Source>;
  /** A URL from which `startWorker` may load the script at `url`. */
  workerUrl(url: URL): Promise<string>;
  startWorker(url: string, name: string, listeners: WorkerListeners): HostWorker;
  /** What to do about a worker that does not start, as a sentence without its stop. */
  readonly workerRemedy: string;
}
