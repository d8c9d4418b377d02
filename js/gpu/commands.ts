/** Reads the command lists of core/gpu/commands.h. */

/** The engine's memory. A view holds only until the next call into wasm. */
export interface Memory {
  bytes(address: number, length: number): Uint8Array;
}

export const Opcode = {
  createBuffer: 0,
  destroyBuffer: 1,
  write: 2,
  createPipeline: 3,
  createBindGroup: 4,
  dropBindGroup: 5,
  dispatch: 6,
  copy: 7,
  read: 8,
  submit: 9,
} as const;

/** Bytes of a buffer, and as many of the engine's memory. */
export interface Transfer {
  readonly id: number;
  readonly offset: number;
  readonly address: number;
  readonly bytes: number;
}

/** A pipeline's layout is one uniform buffer, then `reads` and `writes` storage buffers. */
export interface Shader {
  readonly id: number;
  readonly code: string;
  readonly label: string;
  readonly reads: number;
  readonly writes: number;
}

/** What the core counts on having been done, even in a run that was abandoned. */
export type Upkeep =
  | {
      readonly op: 'createBuffer';
      readonly id: number;
      readonly bytes: number;
      readonly isUniform: boolean;
    }
  | { readonly op: 'destroyBuffer'; readonly id: number }
  | ({ readonly op: 'write' } & Transfer)
  | {
      readonly op: 'createBindGroup';
      readonly id: number;
      readonly pipeline: number;
      readonly buffers: readonly number[];
    };

export type Work =
  | {
      readonly op: 'dispatch';
      readonly pipeline: number;
      readonly group: number;
      readonly x: number;
      readonly y: number;
    }
  | {
      readonly op: 'copy';
      readonly source: number;
      readonly sourceOffset: number;
      readonly target: number;
      readonly targetOffset: number;
      readonly bytes: number;
    }
  | ({ readonly op: 'read' } & Transfer);

/** The commands of one submit. No work depends on coming before the upkeep of its own batch. */
export interface Batch {
  readonly shaders: Shader[];
  readonly upkeep: Upkeep[];
  readonly work: Work[];
  readonly droppedGroups: number[];
  /** Where the milliseconds of each dispatch go, or 0. */
  timesAddress: number;
}

const decoder = new TextDecoder();

function emptyBatch(): Batch {
  return { shaders: [], upkeep: [], work: [], droppedGroups: [], timesAddress: 0 };
}

/** The result refers to `words` no longer. */
export function decode(words: Uint32Array, memory: Memory): Batch[] {
  let at = 0;
  const next = () => words[at++];
  const transfer = () => ({ id: next(), offset: next(), address: next(), bytes: next() });
  // A decoder refuses shared memory.
  const text = () => decoder.decode(memory.bytes(next(), next()).slice());
  const batches: Batch[] = [];
  let batch: Batch | undefined;
  while (at < words.length) {
    if (!batch) batches.push((batch = emptyBatch()));
    const { upkeep, work } = batch;
    const opcode = next();
    switch (opcode) {
      case Opcode.createBuffer:
        upkeep.push({ op: 'createBuffer', id: next(), bytes: next(), isUniform: next() !== 0 });
        break;
      case Opcode.destroyBuffer:
        upkeep.push({ op: 'destroyBuffer', id: next() });
        break;
      case Opcode.write:
        upkeep.push({ op: 'write', ...transfer() });
        break;
      case Opcode.createPipeline:
        batch.shaders.push({
          id: next(),
          code: text(),
          label: text(),
          reads: next(),
          writes: next(),
        });
        break;
      case Opcode.createBindGroup:
        upkeep.push({
          op: 'createBindGroup',
          id: next(),
          pipeline: next(),
          buffers: Array.from({ length: next() }, next),
        });
        break;
      case Opcode.dropBindGroup:
        batch.droppedGroups.push(next());
        break;
      case Opcode.dispatch:
        work.push({ op: 'dispatch', pipeline: next(), group: next(), x: next(), y: next() });
        break;
      case Opcode.copy:
        work.push({
          op: 'copy',
          source: next(),
          sourceOffset: next(),
          target: next(),
          targetOffset: next(),
          bytes: next(),
        });
        break;
      case Opcode.read:
        work.push({ op: 'read', ...transfer() });
        break;
      case Opcode.submit:
        batch.timesAddress = next();
        batch = undefined;
        break;
      default:
        throw new RangeError(`the engine gave the GPU the unknown command ${opcode}`);
    }
  }
  return joinCopies(batches);
}

/** A decoder exports dozens of outputs, whose copies can share one submit. */
function joinCopies(batches: readonly Batch[]): Batch[] {
  const joined: Batch[] = [];
  for (const batch of batches) {
    const { shaders, upkeep, work, droppedGroups } = batch;
    const isBare = shaders.length + upkeep.length + droppedGroups.length === 0;
    const previous = joined.at(-1);
    if (previous && isBare && work.every(({ op }) => op === 'copy')) previous.work.push(...work);
    else joined.push(batch);
  }
  return joined;
}
