// Gives a Node worker the few globals of a web worker that worker.ts and Emscripten's glue use.

import { parentPort, workerData } from 'node:worker_threads';

Object.assign(globalThis, {
  self: globalThis,
  name: workerData,
  location: { href: '' },
  WorkerGlobalScope: Object,
  postMessage: (message: unknown, options?: { transfer?: ArrayBuffer[] }) =>
    parentPort?.postMessage(message, options?.transfer),
});
parentPort?.on('message', (data) => globalThis.onmessage?.call(self, { data } as MessageEvent));
