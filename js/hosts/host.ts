import type { Source } from '../loading/source.js';
import type { Gpu } from '../webgpu_types.js';

export interface WorkerListeners {
  onMessage(message: unknown): void;
  onDeath(reason: string): void;
}

export interface HostWorker {
  post(message: unknown, transfer: ArrayBuffer[]): void;
  /** Whether the worker keeps Node's process alive. At first it does not. */
  keepAlive(alive: boolean): void;
  terminate(): void;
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
  /** What locations are relative to, if a worker's `fetch` would get what this thread's does. */
  pageUrlForWorkers?(): string | undefined;
  /** Fetches one of the package's own files. */
  fetchAsset(url: URL): Promise<Response>;
  /** Reads a `file:` URL, where the host can. */
  openFile?(url: URL): Promise<Source>;
  /** A URL from which `startWorker` may load the script at `url`. */
  workerUrl(url: URL): Promise<string>;
  startWorker(url: string, name: string, listeners: WorkerListeners): HostWorker;
}
