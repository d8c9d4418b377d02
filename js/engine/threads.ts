import { host } from '#host';
import type { ThreadWorker } from './binding.js';
import type { EngineSetup } from './protocol.js';

/** The name of a thread's worker, before its variant. Emscripten's glue looks for it. */
export const THREAD_PREFIX = 'em-pthread:';

/** Starts the worker of one of an engine's threads, as a child of this one. */
export function startThread({ workerUrl, variant }: EngineSetup): ThreadWorker {
  const worker = host.startWorker(workerUrl, THREAD_PREFIX + variant, {
    // Threads talk through their memory. The pool never waits for one that has not joined it.
    onMessage: () => undefined,
    onDeath: (reason) => {
      const message = `a thread did not start from ${workerUrl} (${reason}), so runs are slower`;
      console.warn(`sanderling: ${message}. ${host.workerRemedy}.`);
    },
  });
  return {
    postMessage: (message) => worker.post(message, []),
    terminate: () => worker.terminate(),
  };
}
