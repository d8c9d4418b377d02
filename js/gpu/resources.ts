import { SanderlingError } from '../errors.js';
import type { Batch, Memory, Shader, Transfer, Upkeep } from './commands.js';
import type { Device } from './device.js';
import type { ErrorScopes } from './error_scopes.js';
import { Usage } from './flags.js';
import type { Pipeline } from './pipelines.js';
import { upload } from './upload.js';

/** Set in the id of a buffer that the core does not own. */
const FOREIGN = 2 ** 31;

interface Buffer {
  readonly bytes: number;
  readonly usage: number;
  /** Undefined after a refusal, until a command needs it again. */
  handle?: GPUBuffer;
  /** What it was given before the GPU granted it, by range. A refusal takes a copy of each. */
  unconfirmed?: Map<string, Transfer & { readonly copy?: Uint8Array }>;
}

interface BindGroup {
  readonly pipeline: number;
  readonly buffers: readonly number[];
  handle?: GPUBindGroup;
}

/** One session's objects on the GPU, by the core's ids. */
export class Resources {
  readonly #buffers = new Map<number, Buffer>();
  readonly #groups = new Map<number, BindGroup>();
  readonly #pipelines = new Map<number, { readonly shared: Pipeline; readonly label: string }>();
  readonly #foreign: GPUBuffer[] = [];

  constructor(
    private readonly device: Device,
    private readonly scopes: ErrorScopes,
    private readonly memory: Memory,
  ) {}

  /** The id by which commands know `buffer`, until `forgetForeign`. */
  addForeign(buffer: GPUBuffer): number {
    return FOREIGN + this.#foreign.push(buffer) - 1;
  }

  forgetForeign(): void {
    this.#foreign.length = 0;
  }

  compile(shader: Shader): Promise<void> | undefined {
    const shared = this.device.pipelines.acquire(shader);
    this.#pipelines.set(shader.id, { shared, label: shader.label });
    return shared.compiling;
  }

  /** What must be awaited before `batch` can be encoded. */
  compiling({ work }: Batch): Promise<void>[] {
    const pending = [];
    for (const command of work) {
      if (command.op !== 'dispatch') continue;
      const { compiling } = find(this.#pipelines, command.pipeline).shared;
      if (compiling) pending.push(compiling);
    }
    return pending;
  }

  apply(command: Upkeep): void {
    const { id } = command;
    switch (command.op) {
      case 'createBuffer': {
        const usage = command.isUniform ? Usage.uniform : Usage.storage;
        this.#buffers.set(id, { bytes: command.bytes, usage, unconfirmed: new Map() });
        return void this.buffer(id);
      }
      case 'destroyBuffer':
        find(this.#buffers, id).handle?.destroy();
        return void this.#buffers.delete(id);
      case 'write':
        return this.#write(command);
      case 'createBindGroup':
        return void this.#groups.set(id, { pipeline: command.pipeline, buffers: command.buffers });
    }
  }

  dropGroup(id: number): void {
    this.#groups.delete(id);
  }

  buffer(id: number): GPUBuffer {
    if (id >= FOREIGN) return this.#foreign[id - FOREIGN];
    const buffer = find(this.#buffers, id);
    return buffer.handle ?? this.#allocate(buffer);
  }

  pipeline(id: number): GPUComputePipeline {
    const { shared, label } = find(this.#pipelines, id);
    if (shared.compiled) return shared.compiled;
    throw new SanderlingError(
      'INTERNAL',
      `the shader of ${label} did not compile: ${shared.complaint}`,
    );
  }

  group(id: number): GPUBindGroup {
    const group = find(this.#groups, id);
    return (group.handle ??= this.device.handle.createBindGroup({
      layout: find(this.#pipelines, group.pipeline).shared.layout,
      entries: group.buffers.map((buffer, binding) => ({
        binding,
        resource: { buffer: this.buffer(buffer) },
      })),
    }));
  }

  destroy(): void {
    for (const { handle } of this.#buffers.values()) handle?.destroy();
    for (const { shared } of this.#pipelines.values()) this.device.pipelines.release(shared);
    for (const table of [this.#buffers, this.#groups, this.#pipelines]) table.clear();
  }

  #write(transfer: Transfer): void {
    const { id, offset, address, bytes } = transfer;
    upload(this.device.handle.queue, this.buffer(id), offset, this.memory.bytes(address, bytes));
    const { unconfirmed } = find(this.#buffers, id);
    if (!unconfirmed) return;
    // A later write must also come later when they are repeated.
    const range = `${offset}+${bytes}`;
    unconfirmed.delete(range);
    unconfirmed.set(range, transfer);
  }

  #allocate(buffer: Buffer): GPUBuffer {
    const handle = this.scopes.allocate(buffer.bytes, buffer.usage, (isGranted) => {
      if (isGranted) buffer.unconfirmed = undefined;
      else this.#withdraw(buffer);
    });
    for (const { offset, copy } of buffer.unconfirmed?.values() ?? []) {
      if (copy) upload(this.device.handle.queue, handle, offset, copy);
    }
    return (buffer.handle = handle);
  }

  /** The core believes in a refused buffer and its contents, so a later run makes it again. */
  #withdraw(buffer: Buffer): void {
    buffer.handle?.destroy();
    buffer.handle = undefined;
    buffer.unconfirmed?.forEach((write, range, writes) => {
      const copy = write.copy ?? this.memory.bytes(write.address, write.bytes).slice();
      writes.set(range, { ...write, copy });
    });
    for (const group of this.#groups.values()) group.handle = undefined;
  }
}

function find<T>(table: Map<number, T>, id: number): T {
  const entry = table.get(id);
  if (entry) return entry;
  throw new SanderlingError('INTERNAL', `a command for the GPU names the unknown object ${id}`);
}
