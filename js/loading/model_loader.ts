import { throwIfAborted } from '../abortable.js';
import type { Caller } from '../engine/calls.js';
import type { ExternalRange, LoadSettings, ModelInfo } from '../engine/protocol.js';
import { SanderlingError } from '../errors.js';
import type { Page } from '../hosts/host.js';
import { quote, reasonOf } from '../messages.js';
import type { Progress } from '../options.js';
import { asOnnx } from './as_onnx.js';
import { openExternalData } from './external_data.js';
import { ModelCache } from './model_cache.js';
import { openSource, type Reading } from './open_source.js';
import { ProgressMeter } from './progress.js';
import { chunksOf, PIECE_BYTES } from './source.js';
import type { ExternalFile, ModelData, Source } from './source.js';

/** The failures that a damaged copy of a good model may cause. */
const DAMAGE = ['NOT_A_MODEL', 'INVALID_MODEL', 'READ_FAILED'];

export interface LoadJob {
  /** The session that the model becomes. */
  readonly id: number;
  readonly model: ModelData;
  readonly settings: LoadSettings;
  readonly externalData: readonly ExternalFile[];
  readonly cache: boolean;
  readonly page?: Page;
}

export type Notice = { readonly progress: Progress } | { readonly warning: string };

export interface Destination {
  readonly ready: Promise<unknown>;
  readonly connection: Caller;
}

/** Streams one model into an engine. An ONNX file is never whole in memory. */
export class ModelLoader {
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
      const reading = { signal: downloads.signal, cache, page: job.page };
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
    const meter = new ProgressMeter((progress) => this.notify({ progress }));
    const [source] = await Promise.all([openSource(model, reading), ready]);
    await connection.call('begin', [id, settings]);
    meter.expect(source.size);
    let ranges: readonly ExternalRange[];
    try {
      await pour(asOnnx(metered(source, meter, reading), settings.parts), reading, (piece) =>
        connection.call('append', [id, piece], [piece.buffer]),
      );
      ranges = await connection.call('finish', [id]);
    } catch (error) {
      throw withFileName(error, source);
    }
    const extents = extentsOf(ranges);
    for (const extent of extents.values()) meter.expect(extent);
    for (const [location, extent] of extents) {
      const file = await openExternalData(location, source, externalData, reading);
      meter.expect(file.size, extent);
      const length = await pour(metered(file, meter, reading), reading, (piece, position) =>
        connection.call('fill', [id, piece, location, position], [piece.buffer]),
      );
      checkLength(location, length, ranges);
    }
    meter.finish();
    return connection.call('createSession', [id]);
  }
}

/** The chunks of `source`, whose arrival is the progress. */
async function* metered(source: Source, meter: ProgressMeter, { signal }: Reading) {
  for await (const chunk of chunksOf(source)) {
    throwIfAborted(signal);
    meter.advance(chunk.length);
    yield chunk;
  }
}

/** The least size of each external file, by its location. */
function extentsOf(ranges: readonly ExternalRange[]): Map<string, number> {
  const extents = new Map<string, number>();
  for (const { location, offset, length } of ranges) {
    extents.set(location, Math.max(extents.get(location) ?? 0, offset + length));
  }
  return extents;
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
        throwIfAborted(signal);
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
  throwIfAborted(signal);
  return position + filled;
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
