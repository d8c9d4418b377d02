// The script of every worker: it serves an Engine, or is one of an engine's threads.

import glue from 'built:glue';
import type { ThreadWorker } from '../engine/binding.js';
import { Engine } from '../engine/engine.js';
import type { RunResult, WireValue } from '../engine/protocol.js';
import { THREAD_PREFIX } from '../engine/threads.js';
import { SanderlingError } from '../errors.js';
import { buffersOf, invoke, type ForThread, type Reply, type Request } from './messages.js';

let engine: Engine;
let threads = 0;

function askForThread(): ThreadWorker {
  const thread = threads++;
  return {
    postMessage: (message) => self.postMessage({ thread, message } satisfies ForThread),
    terminate: () => undefined,
  };
}

function valuesIn({ method }: Request, result: unknown): readonly WireValue[] {
  if (method === 'run') return (result as RunResult).outputs;
  return method === 'read' ? [result as WireValue] : [];
}

async function answer(request: Request): Promise<void> {
  const { id } = request;
  try {
    let result;
    if (request.method === 'create') engine = await Engine.create(...request.args, askForThread);
    else result = invoke(engine, request.method, request.args);
    if (result instanceof Promise) result = await result;
    const transfer = buffersOf(valuesIn(request, result));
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
