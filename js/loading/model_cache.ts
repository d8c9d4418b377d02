import type { Chunks } from './source.js';

// Its number changes with what an entry means. An entry is the body of a URL, with its validators.
const CACHE_NAME = 'sanderling-models-v1';

const VALIDATORS = ['ETag', 'Last-Modified'];

// How long a stored copy waits for each answer: a few round trips on a poor mobile network.
const PATIENCE_MILLISECONDS = 3000;

type Requester = (init: RequestInit) => Promise<Response>;

/** The server's answer, unless it is out of reach, at fault or late. */
function answerTo(request: Promise<Response>): Promise<Response | undefined> {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, PATIENCE_MILLISECONDS);
    const answer = request.then(
      (it) => (it.status < 500 ? it : undefined),
      () => undefined,
    );
    void answer.then(resolve).finally(() => clearTimeout(timer));
  });
}

function describesTheSame(answer: Response, stored: Response): boolean {
  const name = VALIDATORS.find((validator) => answer.headers.has(validator));
  return answer.ok && name !== undefined && answer.headers.get(name) === stored.headers.get(name);
}

/** `stored` if the server has the same file or gives no answer, and otherwise its answer. */
async function revalidate(stored: Response, request: Requester): Promise<Response> {
  // Unlike a conditional GET, these need no preflight across origins.
  const head = await answerTo(request({ method: 'HEAD', cache: 'no-store' }));
  if (head?.ok) return describesTheSame(head, stored) ? stored : request({ cache: 'no-cache' });
  // Buckets and signed URLs may allow only GET, whose headers say as much.
  const answer = await answerTo(request({ cache: 'no-cache' }));
  if (answer && !describesTheSame(answer, stored)) return answer;
  answer?.body?.cancel().catch(() => undefined);
  return stored;
}

/** Cache Storage during one load. Whatever goes wrong with it costs only a download. */
export class ModelCache {
  readonly #cache: Promise<Cache | undefined>;
  readonly #warn: (error: unknown) => undefined;
  readonly #hits = new Map<Response, URL>();
  readonly #downloads: { url: URL; headers: Headers; parts: Blob[] }[] = [];

  constructor(warn: (error: unknown) => void) {
    this.#warn = (error) => void warn(error);
    this.#cache = (async () => globalThis.caches?.open(CACHE_NAME))().catch(this.#warn);
  }

  /** The stored copy of `url` if it is current, and otherwise the answer to `request`. */
  async fetch(url: URL, request: Requester): Promise<Response> {
    const stored = await (await this.#cache)?.match(url).catch(this.#warn);
    const response = await (stored ? revalidate(stored, request) : request({ cache: 'no-cache' }));
    if (response === stored) this.#hits.set(stored, url);
    return response;
  }

  isHit(response: Response): boolean {
    return this.#hits.has(response);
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
    const deletions = [...this.#hits.values()].map((url) => cache?.delete(url).catch(this.#warn));
    return (await Promise.all(deletions)).includes(true);
  }
}
