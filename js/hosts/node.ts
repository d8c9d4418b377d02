import { open, readFile, realpath, stat } from 'node:fs/promises';
import { availableParallelism } from 'node:os';
import { dirname, join, sep } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { isMainThread, Worker } from 'node:worker_threads';

import { outsideFolder, PIECE_BYTES, readFailure, type Source } from '../loading/source.js';
import { reasonOf } from '../messages.js';
import type { Host } from './host.js';

function failToRead(path: string): (cause: NodeJS.ErrnoException) => never {
  return (cause) => {
    throw readFailure(path, cause.code === 'ENOENT' ? 'there is no such file' : cause);
  };
}

async function* chunksOfFile(path: string): AsyncIterable<Uint8Array> {
  const file = await open(path);
  try {
    const buffer = new Uint8Array(PIECE_BYTES);
    for (let length; (length = (await file.read(buffer)).bytesRead) > 0;) {
      yield buffer.subarray(0, length);
    }
  } finally {
    await file.close();
  }
}

async function openPath(path: string): Promise<Source> {
  const status = await stat(path).catch(failToRead(path));
  if (!status.isFile()) throw readFailure(path, 'it is not a file');
  return {
    name: path,
    size: status.size,
    chunks: () => chunksOfFile(path),
    openBeside: (segments) => openBeside(path, segments),
  };
}

/** A link must stay in the model's folder, or in that of the file to which the model links. */
async function openBeside(model: string, segments: readonly string[]): Promise<Source> {
  const path = join(dirname(model), ...segments);
  const target = await realpath(path).catch(failToRead(path));
  const folders = [await realpath(dirname(model)), dirname(await realpath(model))];
  if (!folders.some((folder) => target.startsWith(join(folder, sep)))) {
    throw outsideFolder(segments.join('/'));
  }
  return openPath(path);
}

let dawn: GPU | undefined;

async function loadDawn(): Promise<GPU> {
  const { create } = await import('webgpu').catch((error: NodeJS.ErrnoException) => {
    const fault =
      error.code === 'ERR_MODULE_NOT_FOUND'
        ? 'is not installed'
        : `did not load (${reasonOf(error)})`;
    throw new Error(`Node needs the package "webgpu", which ${fault}`);
  });
  return (dawn ??= create([]));
}

export const host: Host = {
  cores: availableParallelism,

  isMainThread: () => isMainThread,

  allowsThreads: () => true,

  pause: () => setImmediate(),

  gpu: async () => globalThis.navigator?.gpu ?? loadDawn(),

  resolve: (target) =>
    /^(https?|file|blob|data):/i.test(target) ? new URL(target) : pathToFileURL(target),

  fetchAsset: (url) => (url.protocol === 'file:' ? readFile(url) : fetch(url)),

  openFile: (url) => openPath(fileURLToPath(url)),

  workerUrl: async (url) => url.href,

  startWorker(url, name, { onMessage, onDeath }) {
    // The app's own flags, such as a loader or --input-type, are not meant for this script.
    const worker = new Worker(new URL(url), { workerData: name, execArgv: [] });
    let terminated = false;
    worker.on('message', onMessage);
    worker.on('error', (error) => onDeath(error.message));
    worker.on('exit', (code) => terminated || onDeath(`it exited with code ${code}`));
    worker.unref();
    return {
      post: (message, transfer) => worker.postMessage(message, transfer as ArrayBuffer[]),
      keepAlive: (alive) => (alive ? worker.ref() : worker.unref()),
      terminate() {
        terminated = true;
        void worker.terminate();
      },
    };
  },

  workerRemedy: 'Keep the package out of your bundle, and allow workers and reading its files',
};
