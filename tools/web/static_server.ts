// Serves folders on the loopback interface, for the demo, the benchmark and the browser tests.
import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { extname, join, posix } from 'node:path';

export interface ServerOptions {
  /** Whether pages are cross-origin isolated, which threads and precise timers need. */
  isolated?: boolean;
  /** Sent with every file. */
  headers?: Record<string, string>;
  /** A free one by default. */
  port?: number;
}

export interface StaticServer {
  /** Without a closing slash. */
  url: string;
  close(): Promise<void>;
}

const MEDIA_TYPES: Record<string, string> = {
  '.css': 'text/css',
  '.html': 'text/html; charset=utf-8',
  '.js': 'text/javascript',
  '.json': 'application/json',
  '.mjs': 'text/javascript',
  '.png': 'image/png',
  '.svg': 'image/svg+xml',
  '.wasm': 'application/wasm',
};

const ISOLATION = {
  'Cross-Origin-Opener-Policy': 'same-origin',
  'Cross-Origin-Embedder-Policy': 'require-corp',
};

/** Serves each folder of `mounts` under its key, a path that begins and ends with a slash. */
export async function serveFolders(
  mounts: Record<string, string>,
  { isolated = false, headers, port = 0 }: ServerOptions = {},
): Promise<StaticServer> {
  const longestFirst = Object.entries(mounts).sort(([a], [b]) => b.length - a.length);

  async function respond(url: string, response: ServerResponse): Promise<void> {
    const path = posix.normalize(decodeURIComponent(url.replace(/\?.*/, '')));
    const [prefix, folder] = longestFirst.find(([key]) => path.startsWith(key)) ?? [];
    if (!prefix || !folder) throw new Error('outside every mount');
    const file = join(folder, path.slice(prefix.length), path.endsWith('/') ? 'index.html' : '');
    const status = await stat(file);
    if (!status.isFile()) throw new Error('not a file');
    response.writeHead(200, {
      'Content-Type': MEDIA_TYPES[extname(file)] ?? 'application/octet-stream',
      'Content-Length': status.size,
      ...(isolated ? ISOLATION : {}),
      ...headers,
    });
    createReadStream(file).pipe(response);
  }

  const server = createServer((request, response) => {
    respond(request.url ?? '/', response).catch(() => response.writeHead(404).end());
  });
  await new Promise<void>((resolve, reject) => {
    server.once('error', reject).listen(port, '127.0.0.1', resolve);
  });
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    close() {
      server.closeAllConnections();
      return new Promise((resolve) => server.close(() => resolve()));
    },
  };
}
