import { host } from '#host';
import { bytesOf } from '../element_types.js';
import { describe, invalidInput, reasonOf } from '../messages.js';
import type { ModelCache } from './model_cache.js';
import { PIECE_BYTES, readFailure, type ModelData, type Source } from './source.js';

export interface Reading {
  /** Ends every download of this load. */
  readonly signal: AbortSignal;
  readonly cache: ModelCache | undefined;
}

export async function openSource(data: ModelData, reading: Reading): Promise<Source> {
  if (typeof data === 'string' || data instanceof URL) return openUrl(resolve(data), reading);
  if (data instanceof Response) return fromResponse(data, data.url, reading);
  if (data instanceof Blob) {
    return { size: data.size, chunks: () => readStream(data.stream(), reading.signal) };
  }
  // A buffer may come from another realm, as in a test runner's sandbox.
  if (!ArrayBuffer.isView(data) && !/ArrayBuffer\]$/.test(Object.prototype.toString.call(data))) {
    throw invalidInput(
      `a model is a URL, a path, bytes, a Blob or a Response, but this is ${describe(data)}`,
    );
  }
  if (data.byteLength === 0) return { size: 0, chunks: () => [] };
  const bytes = ArrayBuffer.isView(data) ? bytesOf(data) : new Uint8Array(data);
  return { size: bytes.length, chunks: () => split(bytes) };
}

function resolve(location: string | URL): URL {
  try {
    return host.resolve(String(location));
  } catch {
    throw readFailure(String(location), 'it is not a valid URL');
  }
}

function* split(bytes: Uint8Array): Iterable<Uint8Array> {
  for (let start = 0; start < bytes.length; start += PIECE_BYTES) {
    yield bytes.subarray(start, start + PIECE_BYTES);
  }
}

async function* readStream(
  stream: ReadableStream<Uint8Array> | null,
  signal: AbortSignal,
): AsyncIterable<Uint8Array> {
  if (!stream) return;
  const reader = stream.getReader();
  signal.addEventListener('abort', () => void reader.cancel().catch(() => undefined));
  for (let next = await reader.read(); !next.done; next = await reader.read()) yield next.value;
  signal.throwIfAborted();
}

async function openUrl(url: URL, reading: Reading): Promise<Source> {
  if (url.protocol === 'file:' && host.openFile) return host.openFile(url);
  const { signal } = reading;
  const cache = url.protocol.startsWith('http') ? reading.cache : undefined;
  const stored = await cache?.find(url, signal);
  if (stored) return fromResponse(stored, url.href, reading);
  const name = url.protocol === 'data:' ? 'the data URL' : url.href;
  const response = await fetch(url, { signal, cache: cache ? 'no-cache' : 'default' }).catch(
    (error: unknown) => {
      const advice = "Check the URL, the network, the server's CORS headers and connect-src";
      throw readFailure(name, `the request failed (${reasonOf(error)}). ${advice}`);
    },
  );
  const source = fromResponse(response, name, reading);
  if (!cache) return source;
  return {
    ...source,
    chunks: () => cache.record(url, response, readStream(response.body, signal)),
  };
}

function fromResponse(response: Response, url: string, reading: Reading): Source {
  const name = url || 'the response';
  if (!response.ok)
    throw readFailure(name, `the server answered ${response.status}. Check the URL`);
  if (response.bodyUsed) throw readFailure(name, 'its body has been read already');
  const { headers } = response;
  const beside = (segments: readonly string[]) =>
    openUrl(new URL(segments.map(encodeURIComponent).join('/'), url), reading);
  return {
    name: url || undefined,
    size: (!headers.has('Content-Encoding') && Number(headers.get('Content-Length'))) || undefined,
    chunks: () => readStream(response.body, reading.signal),
    openBeside: /^(?!blob:)[a-z-]+:\/\//.test(url) ? beside : undefined,
  };
}
