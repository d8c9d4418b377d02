// Downloads from Hugging Face, checked and then kept in the browser's cache.
import { find } from './elements.js';
import { CANCELLED, PassingError, type Task } from './status.js';

const CACHE = 'sanderling-demo';

export interface HubFile {
  repository: string;
  /** A commit, so the cached copy never ages. */
  revision: string;
  path: string;
  bytes: number;
  sha256: string;
}

/** A download outlives the task that began it, and tells its progress to the last one that asked. */
class Transfer {
  readonly blob: Promise<Blob>;
  readonly #controller = new AbortController();
  #task?: Task;
  #loaded = 0;

  constructor(private readonly file: HubFile) {
    this.blob = this.#obtain();
  }

  async follow(task: Task): Promise<Blob> {
    const cancel = () => task.signal.reason === CANCELLED && this.#controller.abort();
    this.#task = task;
    this.#report();
    task.signal.addEventListener('abort', cancel);
    return this.blob.finally(() => task.signal.removeEventListener('abort', cancel));
  }

  async #obtain(): Promise<Blob> {
    const { repository, revision, path } = this.file;
    const hub = find('meta[name=hub]', HTMLMetaElement).content;
    const url = `${hub}/${repository}/resolve/${revision}/${path}`;
    // Only secure pages have a cache, and a full one refuses.
    const cache = await globalThis.caches?.open(CACHE).catch(() => undefined);
    const cached = await cache
      ?.match(url)
      .then((hit) => hit?.blob())
      .catch(() => undefined);
    if (cached && (await isIntact(cached, this.file))) return cached;

    const blob = await this.#fetch(url).catch((cause: unknown) => {
      const message = `${repository} could not be had from Hugging Face. The other tabs still work.`;
      throw new PassingError(message, { cause });
    });
    if (!(await isIntact(blob, this.file))) {
      throw new PassingError(`${path} of ${repository} arrived damaged, and was not kept.`);
    }
    await cache?.put(url, new Response(blob)).catch(() => undefined);
    return blob;
  }

  async #fetch(url: string): Promise<Blob> {
    // Or the HTTP cache would answer a second try with the same wrong bytes.
    const response = await fetch(url, { signal: this.#controller.signal, cache: 'no-store' });
    if (!response.ok || !response.body) throw new Error(`${url} answered ${response.status}.`);
    const counter = new TransformStream<Uint8Array, Uint8Array>({
      transform: (chunk, output) => {
        this.#loaded += chunk.length;
        this.#report();
        output.enqueue(chunk);
      },
    });
    return new Response(response.body.pipeThrough(counter)).blob();
  }

  #report(): void {
    const { repository, bytes } = this.file;
    this.#task?.report(`Fetching ${repository.split('/')[1]}`, this.#loaded / bytes || undefined);
  }
}

const transfers = new Map<HubFile, Transfer>();

/** The file's bytes. Asking again joins a download that is under way, and only Cancel ends it. */
export async function download(file: HubFile, task: Task): Promise<Blob> {
  task.signal.throwIfAborted();
  let transfer = transfers.get(file);
  if (!transfer) {
    transfers.set(file, (transfer = new Transfer(file)));
    transfer.blob.catch(() => transfers.delete(file));
  }
  return transfer.follow(task);
}

export async function downloadJson<Content>(file: HubFile, task: Task): Promise<Content> {
  return JSON.parse(await (await download(file, task)).text());
}

async function isIntact(blob: Blob, { bytes, sha256 }: HubFile): Promise<boolean> {
  if (blob.size !== bytes) return false;
  // Other pages cannot hash, but they store nothing either.
  if (!isSecureContext) return true;
  const digest = new Uint8Array(await crypto.subtle.digest('SHA-256', await blob.arrayBuffer()));
  return Array.from(digest, (byte) => byte.toString(16).padStart(2, '0')).join('') === sha256;
}
