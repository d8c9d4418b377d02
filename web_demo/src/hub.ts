// Downloads from Hugging Face, kept in the browser's cache.
import type { Task } from './status.js';

const CACHE = 'sanderling-demo';

/** The file at `path` of a repository. `revision` is a commit, so the cached copy never ages. */
export async function download(
  { repository, revision, path }: { repository: string; revision: string; path: string },
  task: Task,
): Promise<Blob> {
  const url = `https://huggingface.co/${repository}/resolve/${revision}/${path}`;
  // Only secure pages have a cache, and a full one refuses.
  const cache = await globalThis.caches?.open(CACHE).catch(() => undefined);
  const cached = await cache?.match(url);
  if (cached) return cached.blob();
  try {
    const file = await fetchWithProgress(url, `Downloading ${repository}`, task);
    await cache?.put(url, new Response(file)).catch(() => undefined);
    return file;
  } catch (cause) {
    const message = `${repository} could not be had from Hugging Face. The other tabs still work.`;
    throw new Error(message, { cause });
  }
}

async function fetchWithProgress(url: string, activity: string, task: Task): Promise<Blob> {
  task.report(activity);
  const response = await fetch(url, { signal: task.signal });
  if (!response.ok || !response.body) throw new Error(`${url} answered ${response.status}.`);
  const total = Number(response.headers.get('Content-Length'));
  let loaded = 0;
  const counter = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, output) {
      loaded += chunk.length;
      task.report(activity, total ? loaded / total : undefined);
      output.enqueue(chunk);
    },
  });
  return new Response(response.body.pipeThrough(counter)).blob();
}
