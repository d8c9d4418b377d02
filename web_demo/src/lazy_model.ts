// A tab's model, which loads when it is first needed, and again when the visitor changes provider.
import type { InferenceSession, Provider, SessionOptions } from 'sanderling';

import { chosenProvider } from './provider.js';
import type { Task } from './status.js';

export class LazyModel<Model extends { session: InferenceSession }> {
  #held?: { model: Model; provider: Provider };

  /** `load` passes `options` on to its session. */
  constructor(private readonly load: (task: Task, options: SessionOptions) => Promise<Model>) {}

  async get(task: Task): Promise<Model> {
    const provider = chosenProvider();
    if (this.#held?.provider === provider) return this.#held.model;
    void this.#held?.model.session.release();
    this.#held = undefined;
    const model = await this.load(task, { executionProviders: [provider], signal: task.signal });
    if (task.signal.aborted) {
      void model.session.release();
      throw task.signal.reason;
    }
    this.#held = { model, provider };
    task.report('');
    return model;
  }
}
