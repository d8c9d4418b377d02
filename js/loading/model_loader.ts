import type { Caller } from '../engine/calls.js';
import type { ExternalRange, LoadSettings, ModelInfo } from '../engine/protocol.js';
import { SanderlingError } from '../errors.js';
import { quote, reasonOf } from '../messages.js';
import type { Progress, SessionOptions } from '../options.js';
import { asOnnx } from './as_onnx.js';
import { openExternalData } from './external_data.js';
import { ModelCache } from './model_cache.js';
import { openSource, type Reading } from './open_source.js';
import { PIECE_BYTES, readFailure, type ModelData, type Source } from './source.js';

/** The failures that a damaged copy of a good model may cause. */
const DAMAGE = ['NOT_A_MODEL', 'INVALID_MODEL', 'READ_FAILED'];

export interface LoadJob extends Pick<SessionOptions, 'cache' | 'externalData'> {
  /** The session that the model becomes. */
  readonly id: number;
  readonly model: ModelData;
  readonly settings: LoadSettings;
  readonly pageUrl?: string;
}

export type Notice = { readonly progress: Progress } | { readonly warning: string };

export interface Destination {
  readonly ready: Promise<unknown>;
  readonly connection: Caller;
}

/** Streams one model into an engine. An ONNX file is never whole in memory. */
export class ModelLoader {
  #progress: Progress = { loaded: 0, total: 0 };

  constructor(
    private readonly engine: Destination,
    private readonly job: LoadJob,
    private readonly notify: (notice: Notice) => void,
  ) {}

  async load(signal: AbortSignal | undefined): Promise<ModelInfo> {
    const { job } = this;
    const warn = (error: unknown) =>
      this.notify({ warning: `the model cache is not available (${reasonOf(error)})` });
    const cache = job.cache ? new ModelCache(warn) : undefined;
    const downloads = new AbortController();
    const abort = () => downloads.abort();
    signal?.addEventListener('abort', abort);
    try {
      const reading = { signal: downloads.signal, cache, pageUrl: job.pageUrl };
      const info = await this.#attempt(reading).catch(async (error: unknown) => {
        const damaged = error instanceof SanderlingError && DAMAGE.includes(error.code);
        if (!damaged || downloads.signal.aborted || !(await cache?.evictHits())) throw error;
        await this.engine.connection.call('release', [job.id]);
        return this.#attempt(reading);
      });
      await cache?.commit();
      return info;
    } finally {
      signal?.removeEventListener('abort', abort);
      abort();
    }
  }

  async #attempt(reading: Reading): Promise<ModelInfo> {
    const { id, model, settings, externalData } = this.job;
    const { connection, ready } = this.engine;
    this.#progress = { loaded: 0, total: 0 };
    const [source] = await Promise.all([openSource(model, reading), ready]);
    await connection.call('begin', [id, settings]);
    let ranges: readonly ExternalRange[];
    try {
      await pour(asOnnx(this.#read(source, reading), settings.parts), reading, (piece) =>
        connection.call('append', [id, piece], [piece.buffer]),
      );
      ranges = await connection.call('finish', [id]);
    } catch (error) {
      throw withFileName(error, source);
    }
    for (const location of new Set(ranges.map((range) => range.location))) {
      const file = await openExternalData(location, source, externalData, reading);
      const length = await pour(this.#read(file, reading), reading, (piece, position) =>
        connection.call('fill', [id, piece, location, position], [piece.buffer]),
      );
      checkLength(location, length, ranges);
    }
    return connection.call('createSession', [id]);
  }

  /** The chunks of `source`, whose arrival is the progress. */
  async *#read(source: Source, { signal }: Reading): AsyncIterable<Uint8Array> {
    this.#expect(source.size);
    for await (const chunk of chunksOf(source)) {
      signal.throwIfAborted();
      this.#advance(chunk.length);
      yield chunk;
    }
  }

  #expect(size: number | undefined): void {
    const { total } = this.#progress;
    this.#progress.total = size === undefined || total === undefined ? undefined : total + size;
  }

  #advance(bytes: number): void {
    const progress = this.#progress;
    progress.loaded += bytes;
    // Across origins, the length may be that of a compressed body, and nothing says so.
    if (progress.loaded > (progress.total ?? 0)) progress.total = undefined;
    this.notify({ progress: { ...progress } });
  }
}

/** Hands `chunks` to `take` in pieces, whose one buffer it gives back, and returns their length. */
async function pour(
  chunks: AsyncIterable<Uint8Array>,
  { signal }: Reading,
  take: (piece: Uint8Array<ArrayBuffer>, position: number) => Promise<ArrayBuffer>,
): Promise<number> {
  let piece = new Uint8Array(PIECE_BYTES);
  let filled = 0;
  let position = 0;
  for await (let chunk of chunks) {
    while (chunk.length > 0) {
      if (filled === piece.length) {
        signal.throwIfAborted();
        piece = new Uint8Array(await take(piece, position));
        [position, filled] = [position + filled, 0];
      }
      const part = chunk.subarray(0, piece.length - filled);
      piece.set(part, filled);
      filled += part.length;
      chunk = chunk.subarray(part.length);
    }
  }
  await take(piece.subarray(0, filled), position);
  signal.throwIfAborted();
  return position + filled;
}

async function* chunksOf(source: Source): AsyncIterable<Uint8Array> {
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

function withFileName(error: unknown, { name }: Source): unknown {
  if (!(error instanceof SanderlingError) || error.code !== 'NOT_A_MODEL' || !name) return error;
  return new SanderlingError(error.code, `${error.message} It was read from ${name}`);
}

function checkLength(location: string, length: number, ranges: readonly ExternalRange[]): void {
  for (const range of ranges) {
    const end = range.offset + range.length;
    if (range.location !== location || end <= length) continue;
    throw new SanderlingError(
      'INVALID_MODEL',
      `the external data ${quote(location)} is too short: it has ${length} bytes, ` +
        `but the tensor ${quote(range.tensor)} ends at byte ${end}`,
    );
  }
}
