import { host } from '#host';
import { bytesOf } from '../element_types.js';
import { concatenate } from '../formats/protobuf.js';
import type { Page } from '../hosts/host.js';
import { describe, invalidInput, reasonOf } from '../messages.js';
import type { ModelCache } from './model_cache.js';
import { chunksOf, PIECE_BYTES, readFailure, type ModelData, type Source } from './source.js';
import { chunksOfStream } from './streams.js';

export interface Reading {
  /** Ends every download of this load. */
  readonly signal: AbortSignal;
  readonly cache?: ModelCache;
  /** If this is a worker that downloads for one. */
  readonly page?: Page;
}

/** Unlike `instanceof`, it holds for another frame's objects, and in a test runner's sandbox. */
function isA<T>(data: unknown, ...classes: string[]): data is T {
  return classes.includes(Object.prototype.toString.call(data).slice('[object '.length, -1));
}

export async function openSource(data: ModelData, reading: Reading): Promise<Source> {
  if (typeof data === 'string' || isA<URL>(data, 'URL')) {
    return openUrl(resolve(data, reading), reading);
  }
  if (isA<Response>(data, 'Response')) return fromResponse(data, data.url, reading);
  if (isA<Blob>(data, 'Blob', 'File')) {
    return { size: data.size, chunks: () => chunksOfStream(data.stream(), reading.signal, true) };
  }
  if (
    !ArrayBuffer.isView(data) &&
    !isA<ArrayBufferLike>(data, 'ArrayBuffer', 'SharedArrayBuffer')
  ) {
    throw invalidInput(
      `a model is a URL, a path, bytes, a Blob or a Response, but this is ${describe(data)}`,
    );
  }
  if (data.byteLength === 0) return { size: 0, chunks: () => [] };
  const bytes = ArrayBuffer.isView(data) ? bytesOf(data) : new Uint8Array(data);
  return { size: bytes.length, chunks: () => split(bytes) };
}

export async function readWhole(data: ModelData): Promise<Uint8Array> {
  const source = await openSource(data, { signal: new AbortController().signal });
  const copies: Uint8Array[] = [];
  for await (const chunk of chunksOf(source)) copies.push(new Uint8Array(chunk));
  return concatenate(copies);
}

function resolve(location: string | URL, { page }: Reading): URL {
  try {
    return page ? new URL(location, page.baseUrl) : host.resolve(String(location));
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
  const cache = url.protocol.startsWith('http') ? reading.cache : undefined;
  const name = url.protocol === 'data:' ? 'the data URL' : url.href;
  const request = (init: RequestInit = {}) =>
    fetch(url, { ...init, signal: reading.signal, referrer: reading.page?.referrer });
  const response = await (cache?.fetch(url, request) ?? request()).catch((error: unknown) => {
    const advice =
      "Check the URL, the network, the server's CORS headers and the Content-Security-Policy's " +
      'connect-src';
    throw readFailure(name, `the request failed (${reasonOf(error)}). ${advice}`);
  });
  if (cache?.isHit(response)) return fromResponse(response, name, reading, true);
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
