/**
 * A decoder's cache comes back as a feed at every step. So the engine keeps a twin of each such
 * output, which is fed in its place as long as nothing has had a chance to change the data.
 */

import type { KeptValue } from './kept_value.js';

interface Twin {
  kept: KeptValue | undefined;
}

const twins = new WeakMap<object, Twin>();

/** What the engine holds of `tensor`, if that is surely the same. */
export function twinOf(tensor: {
  readonly dims?: unknown;
  readonly type?: unknown;
}): KeptValue | undefined {
  const kept = twins.get(tensor)?.kept;
  if (!kept || kept.engine.connection.stopped) return undefined;
  const { type, dims } = kept.wire;
  return tensor.type === type && String(tensor.dims) === String(dims) ? kept : undefined;
}

/** The twins of one session. Each lasts until a run that does not feed it. */
export class Twins {
  readonly #all = new Set<Twin>();

  add(tensor: object, kept: KeptValue): void {
    const twin = { kept };
    this.#all.add(twin);
    twins.set(tensor, twin);
    // Every way to the data leads through this field.
    let data: unknown = Reflect.get(tensor, 'cpuData');
    Object.defineProperty(tensor, 'cpuData', {
      get: () => (this.#drop(twin), data),
      set: (value) => (this.#drop(twin), (data = value)),
    });
  }

  keepOnly(fed: readonly KeptValue[]): void {
    for (const twin of this.#all) if (!fed.includes(twin.kept as KeptValue)) this.#drop(twin);
  }

  #drop(twin: Twin): void {
    twin.kept?.drop();
    twin.kept = undefined;
    this.#all.delete(twin);
  }
}
