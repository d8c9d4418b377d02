import { host } from '#host';
import { bytesOf } from '../element_types.js';
import { describe, invalidInput, reasonOf } from '../messages.js';
import type { ModelCache } from './model_cache.js';
import { PIECE_BYTES, readFailure, type ModelData, type Source } from './source.js';
import { chunksOfStream } from './streams.js';

export interface Reading {
  /** Ends every download of this load. */
  readonly signal: AbortSignal;
  readonly cache: ModelCache | undefined;
  /** What locations are relative to, if this is a worker that downloads for a page. */
  readonly pageUrl: string | undefined;
}

export async function openSource(data: ModelData, reading: Reading): Promise<Source> {
  if (typeof data === 'string' || data instanceof URL)
    return openUrl(resolve(data, reading), reading);
  if (data instanceof Response) return fromResponse(data, data.url, reading);
  if (data instanceof Blob) {
    return { size: data.size, chunks: () => chunksOfStream(data.stream(), reading.signal, true) };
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

function resolve(location: string | URL, { pageUrl }: Reading): URL {
  try {
    return pageUrl ? new URL(location, pageUrl) : host.resolve(String(location));
  } catch {
    throw readFailure(String(location), 'it is not a valid URL');
  }
}

function* split(bytes: Uint8Array): Iterable<Uint8Array> {
  for (let start = 0; start < bytes.length; start += PIECE_BYTES) {
    yield bytes.subarray(start, start + PIECE_BYTES);
  }
}

async function openUrl(url: URL, reading: Reading): Promise<Source> {
  if (url.protocol === 'file:' && host.openFile) return host.openFile(url);
  const { signal } = reading;
  const cache = url.protocol.startsWith('http') ? reading.cache : undefined;
  const stored = await cache?.find(url, signal);
  if (stored) return fromResponse(stored, url.href, reading, true);
  const name = url.protocol === 'data:' ? 'the data URL' : url.href;
  const response = await fetch(url, { signal, cache: cache ? 'no-cache' : 'default' }).catch(
    (error: unknown) => {
      const advice = "Check the URL, the network, the server's CORS headers and connect-src";
      throw readFailure(name, `the request failed (${reasonOf(error)}). ${advice}`);
    },
  );
  const source = fromResponse(response, name, reading);
  if (!cache) return source;
  return { ...source, chunks: () => cache.record(url, response, source.chunks()) };
}

function fromResponse(
  response: Response,
  url: string,
  reading: Reading,
  isHostMade = response.type !== 'default',
): Source {
  const name = url || 'the response';
  if (!response.ok)
    throw readFailure(name, `the server answered ${response.status}. Check the URL`);
  if (response.bodyUsed) throw readFailure(name, 'its body has been read already');
  const { body, headers } = response;
  const beside = (segments: readonly string[]) =>
    openUrl(new URL(segments.map(encodeURIComponent).join('/'), url), reading);
  return {
    name: url || undefined,
    size: (!headers.has('Content-Encoding') && Number(headers.get('Content-Length'))) || undefined,
    chunks: () => (body ? chunksOfStream(body, reading.signal, isHostMade) : []),
    openBeside: /^(?!blob:)[a-z-]+:\/\//.test(url) ? beside : undefined,
  };
}
