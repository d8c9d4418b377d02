import type { WireKept, WireTensor } from './engine/protocol.js';
import type { PooledEngine } from './workers/pool.js';

let forgotten: FinalizationRegistry<KeptValue> | undefined;

/** A tensor in an engine. It lives while its Tensor or a pending run holds it. */
export class KeptValue {
  #holders = 1;

  constructor(
    readonly engine: PooledEngine,
    readonly wire: WireKept,
  ) {
    engine.users++;
  }

  read(): Promise<WireTensor> {
    return this.engine.connection.call('read', [this.wire.id]);
  }

  hold(): void {
    this.#holders++;
  }

  /** Has the garbage collector `drop` for an `owner` that never does. */
  dropWith(owner: object): void {
    forgotten ??= new FinalizationRegistry((kept) => kept.drop());
    forgotten.register(owner, this, owner);
  }

  drop(owner?: object): void {
    if (owner) forgotten?.unregister(owner);
    if (--this.#holders > 0) return;
    const leave = () => this.engine.leave();
    this.engine.connection.call('dispose', [this.wire.id]).then(leave, leave);
  }
}
