import type { WireHeld, WireTensor } from './engine/protocol.js';
import type { PooledEngine } from './workers/pool.js';

let forgotten: FinalizationRegistry<KeptValue> | undefined;

/** A tensor in an engine or on its GPU. It lives while its Tensor or a pending run holds it. */
export class KeptValue {
  #holders = 1;
  /** An app may hold on to a GPUBuffer, and forget its tensor. */
  #isInUse = false;

  constructor(
    readonly engine: PooledEngine,
    readonly wire: WireHeld,
  ) {
    engine.users++;
  }

  read(): Promise<WireTensor> {
    return this.engine.connection.call('read', [this.wire]);
  }

  hold(): void {
    this.#holders++;
  }

  /** Has the garbage collector `drop` for an `owner` that never does. */
  dropWith(owner: object): void {
    forgotten ??= new FinalizationRegistry((kept) => {
      kept.#isInUse = kept.wire.kind === 'buffer' && kept.wire.buffer !== undefined;
      kept.drop();
    });
    forgotten.register(owner, this, owner);
  }

  drop(owner?: object): void {
    if (owner) forgotten?.unregister(owner);
    if (--this.#holders > 0) return;
    const leave = () => this.engine.leave();
    this.engine.connection.call('dispose', [this.wire, this.#isInUse]).then(leave, leave);
  }
}
