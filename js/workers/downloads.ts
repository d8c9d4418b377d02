import { invoke, type Caller } from '../engine/calls.js';
import type { Engine } from '../engine/engine.js';
import type { ModelInfo } from '../engine/protocol.js';
import { SanderlingError } from '../errors.js';
import { ModelLoader } from '../loading/model_loader.js';
import type { Destination, LoadJob, Notice } from '../loading/model_loader.js';

/** The models that a worker is fetching for its own engine. */
export class Downloads {
  readonly #destination: Destination;
  readonly #running = new Map<number, AbortController>();

  constructor(ready: Promise<Engine>) {
    const call: Caller['call'] = async (method, args) => invoke(await ready, method, args) as never;
    this.#destination = { ready, connection: { call } };
  }

  async load(job: LoadJob, notify: (notice: Notice) => void): Promise<ModelInfo> {
    const controller = new AbortController();
    this.#running.set(job.id, controller);
    try {
      return await new ModelLoader(this.#destination, job, notify).load(controller.signal);
    } catch (error) {
      const isAbort = error instanceof DOMException && controller.signal.aborted;
      throw isAbort ? new SanderlingError('RELEASED', 'the download was abandoned') : error;
    } finally {
      this.#running.delete(job.id);
    }
  }

  cancel(session: number): void {
    this.#running.get(session)?.abort();
  }
}
