import type { Chunks } from './source.js';

// Its number changes with what an entry means. An entry is the body of a URL, with its validators.
const CACHE_NAME = 'sanderling-models-v1';

const VALIDATORS = ['ETag', 'Last-Modified'];

/** Whether the server has another file than `stored`. One that cannot be reached has none. */
async function isStale(url: URL, stored: Response, signal: AbortSignal): Promise<boolean> {
  // Unlike a conditional GET, a HEAD needs no preflight across origins.
  const head = await fetch(url, { method: 'HEAD', cache: 'no-store', signal }).catch(() => null);
  if (!head || head.status >= 500) return false;
  const validator = VALIDATORS.find((name) => head.headers.has(name));
  return !head.ok || !validator || head.headers.get(validator) !== stored.headers.get(validator);
}

/** Cache Storage during one load. Whatever goes wrong with it costs only a download. */
export class ModelCache {
  readonly #cache: Promise<Cache | undefined>;
  readonly #warn: (error: unknown) => undefined;
  readonly #hits: URL[] = [];
  readonly #downloads: { url: URL; headers: Headers; parts: Blob[] }[] = [];

  constructor(warn: (error: unknown) => void) {
    this.#warn = (error) => void warn(error);
    this.#cache = (async () => globalThis.caches?.open(CACHE_NAME))().catch(this.#warn);
  }

  /** The stored copy of `url`, if it is current. */
  async find(url: URL, signal: AbortSignal): Promise<Response | undefined> {
    const stored = await (await this.#cache)?.match(url).catch(this.#warn);
    if (!stored || (await isStale(url, stored, signal))) return undefined;
    this.#hits.push(url);
    return stored;
  }

  /** Passes on the chunks of a download, and notes them for `commit` once all have come. */
  async *record(url: URL, { headers }: Response, chunks: Chunks): AsyncIterable<Uint8Array> {
    // A browser may move blobs to disk, so that a large model is not held in memory twice.
    const parts: Blob[] | undefined = (await this.#cache) && [];
    for await (const chunk of chunks) {
      parts?.push(new Blob([chunk as BlobPart]));
      yield chunk;
    }
    if (parts) this.#downloads.push({ url, headers, parts });
  }

  /** Stores the downloads. Only a model that has loaded gets here, so no entry is bad. */
  async commit(): Promise<void> {
    const cache = await this.#cache;
    for (const { url, headers, parts } of this.#downloads) {
      const body = new Blob(parts);
      const kept = new Headers({ 'Content-Length': String(body.size) });
      for (const name of VALIDATORS) if (headers.has(name)) kept.set(name, headers.get(name) ?? '');
      await cache?.put(url, new Response(body, { headers: kept })).catch(this.#warn);
    }
  }

  /** Deletes the entries that were used, and tells whether any is gone. */
  async evictHits(): Promise<boolean> {
    const cache = await this.#cache;
    const deletions = this.#hits.splice(0).map((url) => cache?.delete(url).catch(this.#warn));
    return (await Promise.all(deletions)).includes(true);
  }
}
