/** An Engine's methods as calls by name, which may cross to another thread. */

import type { Engine } from './engine.js';

export type Method = keyof Engine;

export type Result<M extends Method> = Awaited<ReturnType<Engine[M]>>;

export interface Caller {
  /** The arguments are read before this returns. The buffers in `transfer` may be taken. */
  call<M extends Method>(
    method: M,
    args: Parameters<Engine[M]>,
    transfer?: Transferable[],
  ): Promise<Result<M>>;
}

export function invoke(engine: Engine, method: Method, args: unknown[]): unknown {
  return Reflect.apply(engine[method], engine, args);
}
