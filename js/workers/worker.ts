// The script of every worker: it serves an Engine, or is one of an engine's threads.

import glue from 'built:glue';
import type { ThreadWorker } from '../engine/binding.js';
import { invoke } from '../engine/calls.js';
import { Engine } from '../engine/engine.js';
import type { EngineSetup, RunResult, WireValue } from '../engine/protocol.js';
import { THREAD_PREFIX } from '../engine/threads.js';
import { SanderlingError } from '../errors.js';
import { Downloads } from './downloads.js';
import { buffersOf } from './messages.js';
import type { ForThread, News, Reply, Request } from './messages.js';

let engine: Engine;
let announce: (engine: Engine) => void;
const downloads = new Downloads(new Promise((resolve) => (announce = resolve)));
let threads = 0;

function askForThread(): ThreadWorker {
  const thread = threads++;
  return {
    postMessage: (message) => self.postMessage({ thread, message } satisfies ForThread),
    terminate: () => undefined,
  };
}

async function create(setup: EngineSetup): Promise<void> {
  engine = await Engine.create(setup, askForThread);
  announce(engine);
}

function perform({ id, method, args }: Request): unknown {
  if (method === 'create') return create(...args);
  if (method === 'cancel') return downloads.cancel(...args);
  if (method !== 'download') return invoke(engine, method, args);
  return downloads.load(...args, (notice) => self.postMessage({ id, notice } satisfies News));
}

function buffersIn({ method }: Request, result: unknown): ArrayBuffer[] {
  if (result instanceof ArrayBuffer) return [result];
  if (method === 'run') return buffersOf((result as RunResult).outputs);
  return method === 'read' ? buffersOf([result as WireValue]) : [];
}

async function answer(request: Request): Promise<void> {
  const { id } = request;
  try {
    let result = perform(request);
    if (result instanceof Promise) result = await result;
    const transfer = buffersIn(request, result);
    self.postMessage({ id, result } satisfies Reply, { transfer });
  } catch (thrown) {
    const error =
      thrown instanceof SanderlingError
        ? { code: thrown.code, message: thrown.message }
        : { message: String(thrown) };
    self.postMessage({ id, error } satisfies Reply);
  }
}

if (self.name.startsWith(THREAD_PREFIX)) glue[self.name.slice(THREAD_PREFIX.length)]?.();
else self.onmessage = (event: MessageEvent<Request>) => void answer(event.data);
