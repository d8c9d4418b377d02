// Gives a Node worker the few globals of a web worker that worker.ts and Emscripten's glue use.

import { parentPort, workerData } from 'node:worker_threads';

const globals = {
  self: globalThis,
  name: workerData,
  location: { href: '' },
  WorkerGlobalScope: Object,
  onmessage: null,
  postMessage: (message: unknown, options?: { transfer?: ArrayBuffer[] }) =>
    parentPort?.postMessage(message, options?.transfer),
};
// Deno has its own, with setters that refuse, or that would deliver each message twice.
Object.defineProperties(globalThis, Object.getOwnPropertyDescriptors(globals));
parentPort?.on('message', (data) => globalThis.onmessage?.call(self, { data } as MessageEvent));
