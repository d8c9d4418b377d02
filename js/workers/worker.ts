// The script of every worker: it serves an Engine, or is one of an engine's threads.

import glue from 'built:glue';
import type { ThreadWorker } from '../engine/binding.js';
import { invoke } from '../engine/calls.js';
import { Engine } from '../engine/engine.js';
import type { EngineSetup, RunRequest, RunResult, WireValue } from '../engine/protocol.js';
import { THREAD_PREFIX } from '../engine/threads.js';
import { SanderlingError } from '../errors.js';
import { Downloads } from './downloads.js';
import { Mailbox } from './mailbox.js';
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
  if (method === 'read') return buffersOf([result as WireValue]);
  if (method !== 'run') return [];
  const { outputs, parcel } = result as RunResult;
  return parcel ? [...buffersOf(outputs), parcel] : buffersOf(outputs);
}

/** Replies with what `work` gives or throws. It returns a promise only if `work` does. */
function answer(request: Request, work: () => unknown): unknown {
  const { id, method, args } = request;
  const succeed = (value: unknown) => {
    const parcel = method === 'run' && (args[0] as RunRequest).parcel;
    const result = parcel ? { ...(value as RunResult), parcel } : value;
    self.postMessage({ id, result } satisfies Reply, { transfer: buffersIn(request, result) });
  };
  const fail = (thrown: unknown) => {
    const error =
      thrown instanceof SanderlingError
        ? { code: thrown.code, message: thrown.message }
        : { message: String(thrown) };
    self.postMessage({ id, error } satisfies Reply);
  };
  try {
    const result = work();
    return result instanceof Promise ? result.then(succeed).catch(fail) : succeed(result);
  } catch (thrown) {
    return fail(thrown);
  }
}

function receive(request: Request): void {
  const isPending = answer(request, () => perform(request));
  if (isPending || !('mailbox' in request)) return;
  const last = new Mailbox(request.mailbox).listen((run) => engine.run(run));
  if (last)
    answer({ id: -last.request.id, method: 'run', args: [last.request] }, () => last.result);
}

if (self.name.startsWith(THREAD_PREFIX)) glue[self.name.slice(THREAD_PREFIX.length)]?.();
else self.onmessage = (event: MessageEvent<Request>) => receive(event.data);
