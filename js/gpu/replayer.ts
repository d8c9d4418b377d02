import { bytesOf } from '../element_types.js';
import { decode, type Batch, type Memory, type Work } from './commands.js';
import type { Device } from './device.js';
import { ErrorScopes } from './error_scopes.js';
import { Resources } from './resources.js';
import { Staging } from './staging.js';
import { BYTES_PER_PASS, Timestamps } from './timestamps.js';

export interface Replay {
  /** Asked before each submit. Once it says no, only the upkeep is done. */
  isWanted(): boolean;
  /**
   * What is awaited besides reads and errors: for `'load'` nothing, for `'run'` also the list's
   * shaders and its last submit, and for `'tidy'` its shaders alone.
   */
  readonly purpose: 'load' | 'run' | 'tidy';
}

/** Plays one session's command lists on a device, one list at a time. */
export class Replayer {
  readonly scopes: ErrorScopes;
  readonly resources: Resources;
  readonly #staging: Staging;
  /** The last submit, if it has not been awaited. */
  #running: Promise<unknown> | undefined;

  constructor(
    readonly device: Device,
    private readonly memory: Memory,
  ) {
    this.scopes = new ErrorScopes(device);
    this.resources = new Resources(device, this.scopes, memory);
    this.#staging = new Staging(device, this.scopes);
  }

  /** Once this has settled, the memory that `words` point to is neither read nor written. */
  async replay(words: Uint32Array, { isWanted, purpose }: Replay): Promise<void> {
    const { device, resources } = this;
    const batches = decode(words, this.memory);
    const compiling = batches.flatMap(({ shaders }) => shaders.map((it) => resources.compile(it)));
    const last = batches.findLast(({ work }) => work.length > 0);
    const failures: unknown[] = [];
    const fail = (error: unknown) => void failures.push(error);
    const goesOn = () => failures.length === 0 && !device.lost && isWanted();
    for (const batch of batches) {
      const needed = goesOn() ? resources.compiling(batch) : [];
      if (needed.length > 0) await device.until(Promise.all(needed)).catch(fail);
      const work = goesOn() ? batch.work : [];
      await this.#play(batch, work, purpose === 'run' || batch !== last).catch(fail);
      for (const id of batch.droppedGroups) resources.dropGroup(id);
    }
    const unfinished = [this.#running, ...(purpose === 'load' ? [] : compiling)];
    this.#running = undefined;
    await device.until(Promise.all(unfinished)).catch(fail);
    await this.scopes.verdict().catch(fail);
    if (failures.length > 0) throw device.explain(failures[0]);
  }

  /** Uploads weights. Taking a second list lets the core free them. */
  async load(takeCommands: () => Uint32Array): Promise<void> {
    const replay = { purpose: 'load', isWanted: () => true } as const;
    await this.replay(takeCommands(), replay);
    await this.replay(takeCommands(), replay);
  }

  destroy(): void {
    this.resources.destroy();
    this.#staging.destroy();
  }

  async #play(batch: Batch, work: readonly Work[], isAwaited: boolean): Promise<void> {
    const { device, scopes } = this;
    const readBytes = work.reduce((sum, it) => sum + (it.op === 'read' ? it.bytes : 0), 0);
    if (batch.timesAddress !== 0 && work.some(isDispatch)) {
      scopes.watch(() => this.#keepUp(batch));
      const timed = device.handle.features.has('timestamp-query')
        ? this.#timeOnGpu(work, readBytes)
        : this.#timeEachSubmit(work, readBytes);
      const times = bytesOf(await timed);
      return this.memory.bytes(batch.timesAddress, times.length).set(times);
    }
    const perform = () => {
      this.#keepUp(batch);
      if (work.length === 0) return undefined;
      this.#staging.reserve(readBytes);
      this.#submit(work);
      if (readBytes > 0) return this.#staging.fetch();
      return isAwaited ? this.#awaitPrevious() : undefined;
    };
    // Hearing of errors takes a round trip, which destroying is not worth.
    const isSafe = work.length === 0 && batch.upkeep.every(({ op }) => op === 'destroyBuffer');
    await (isSafe ? perform() : scopes.watch(perform));
  }

  #keepUp({ upkeep }: Batch): void {
    try {
      for (const command of upkeep) this.resources.apply(command);
    } catch (error) {
      throw (this.scopes.damage ??= this.device.explain(error));
    }
  }

  /** The GPU always has the next submit at hand, and an abort still finds at most two there. */
  async #awaitPrevious(): Promise<void> {
    const previous = this.#running;
    this.#running = this.#whenDone();
    await previous;
    await this.scopes.verdict();
  }

  /** A failure means that the device is lost, which the next verdict says. */
  #whenDone(): Promise<unknown> {
    return this.device.until(this.device.handle.queue.onSubmittedWorkDone()).catch(() => undefined);
  }

  #submit(work: readonly Work[], timestamps?: Timestamps): void {
    const { resources, memory } = this;
    const encoder = this.device.handle.createCommandEncoder();
    let pass: GPUComputePassEncoder | undefined;
    for (const command of work) {
      if (pass && (timestamps || command.op !== 'dispatch')) pass = pass.end();
      if (command.op === 'dispatch') {
        pass ??= encoder.beginComputePass(timestamps?.nextPass());
        pass.setPipeline(resources.pipeline(command.pipeline));
        pass.setBindGroup(0, resources.group(command.group));
        pass.dispatchWorkgroups(command.x, command.y);
      } else if (command.op === 'copy') {
        const { sourceOffset, targetOffset, bytes } = command;
        const [source, target] = [
          resources.buffer(command.source),
          resources.buffer(command.target),
        ];
        encoder.copyBufferToBuffer(source, sourceOffset, target, targetOffset, bytes);
      } else {
        const { id, offset, address, bytes } = command;
        const deliver = (data: Uint8Array) => memory.bytes(address, bytes).set(data);
        this.#staging.add(encoder, resources.buffer(id), offset, bytes, deliver);
      }
    }
    pass?.end();
    timestamps?.resolve(encoder, this.#staging);
    this.device.handle.queue.submit([encoder.finish()]);
  }

  async #timeOnGpu(work: readonly Work[], readBytes: number): Promise<Float64Array> {
    const { device, scopes } = this;
    const passes = work.filter(isDispatch).length;
    const timestamps = scopes.watch(() => new Timestamps(device.handle, scopes, passes));
    try {
      await scopes.watch(() => {
        this.#staging.reserve(readBytes + passes * BYTES_PER_PASS);
        this.#submit(work, timestamps);
        return this.#staging.fetch();
      });
      return timestamps.milliseconds;
    } finally {
      timestamps.destroy();
    }
  }

  /** Without timestamps each dispatch is submitted alone, so its time includes a round trip. */
  async #timeEachSubmit(work: readonly Work[], readBytes: number): Promise<Float64Array> {
    const { scopes } = this;
    const times: number[] = [];
    this.#staging.reserve(readBytes);
    await this.#whenDone();
    for (const command of work) {
      const start = performance.now();
      scopes.watch(() => this.#submit([command]));
      await this.#whenDone();
      if (isDispatch(command)) times.push(performance.now() - start);
      await scopes.verdict();
    }
    if (readBytes > 0) await scopes.watch(() => this.#staging.fetch());
    return Float64Array.from(times);
  }
}

function isDispatch({ op }: Work): boolean {
  return op === 'dispatch';
}
