import { SanderlingError } from '../errors.js';
import { quote, reasonOf } from '../messages.js';

/** A file: its URL or path, or its contents. */
export type ModelData = string | URL | ArrayBufferLike | ArrayBufferView | Blob | Response;

/** A file that a model refers to. Its `path` is the name that the model uses. */
export type ExternalFile = string | { readonly path: string; readonly data: ModelData };

/** Bytes that go to the engine at a time: copying them stalls nobody, and messages stay few. */
export const PIECE_BYTES = 1 << 20;

/** Each is only lent, until the next is asked for. */
export type Chunks = AsyncIterable<Uint8Array> | Iterable<Uint8Array>;

/** A file that is read once, from its start. */
export interface Source {
  /** Its URL or path, if it has one. */
  readonly name?: string;
  readonly size?: number;
  chunks(): Chunks;
  /** Opens a file under this one's folder. */
  openBeside?(segments: readonly string[]): Promise<Source>;
}

export function readFailure(name: string, cause: unknown): SanderlingError {
  const message = `could not read ${name}: ${reasonOf(cause)}`;
  return new SanderlingError('READ_FAILED', message, cause instanceof Error ? { cause } : {});
}

/** The chunks of `source`, or an error that says how far they came. */
export async function* chunksOf(source: Source): AsyncIterable<Uint8Array> {
  let length = 0;
  try {
    for await (const chunk of source.chunks()) {
      length += chunk.length;
      yield chunk;
    }
  } catch (error) {
    const place = source.size ? `${length} of ${source.size}` : length;
    const reason = `it was cut short after ${place} bytes (${reasonOf(error)}). Try again`;
    throw readFailure(source.name ?? 'the model', reason);
  }
}

export function outsideFolder(location: string): SanderlingError {
  return new SanderlingError(
    'INVALID_MODEL',
    `the external data ${quote(location)} lies outside the model's folder: ` +
      'move it there, or pass it in the option externalData',
  );
}
