// Plays Hugging Face from its client's cache. Like the real hub, it redirects to another origin.
import { once } from 'node:events';
import { createReadStream } from 'node:fs';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';

import { locate } from '../../tools/locate.js';
import type { StaticServer } from '../../tools/web/static_server.js';
import { HUB_FILES } from '../../web_demo/src/hub_files.js';
import type { HubFile } from '../../web_demo/src/hub.js';

const FILES = Object.values(HUB_FILES);
const copies = new Map<HubFile, string>();

export function copyOf(file: HubFile): string {
  const copy = copies.get(file) ?? locate('hub', file.repository, file.revision, file.path);
  copies.set(file, copy);
  return copy;
}

export const pathOf = ({ repository, revision, path }: HubFile) =>
  `/${repository}/resolve/${revision}/${path}`;

export async function serveHub(): Promise<StaticServer> {
  const storage = await listen((request, response) => {
    const file = FILES.find(({ sha256 }) => request.url === `/${sha256}`);
    if (!file) return response.writeHead(404).end();
    // After a redirect across origins the request's origin is "null", which only "*" allows.
    response.writeHead(200, { 'Access-Control-Allow-Origin': '*', 'Content-Length': file.bytes });
    createReadStream(copyOf(file)).pipe(response);
  });
  const hub = await listen((request, response) => {
    const file = FILES.find((each) => request.url === pathOf(each));
    response.setHeader('Access-Control-Allow-Origin', request.headers.origin ?? '*');
    if (!file) return response.writeHead(404).end();
    response.writeHead(302, { Location: `${storage.url}/${file.sha256}` }).end();
  });
  return { url: hub.url, close: () => hub.close().then(storage.close) };
}

async function listen(respond: RequestListener): Promise<StaticServer> {
  const server = createServer(respond).listen(0, '127.0.0.1');
  await once(server, 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    async close() {
      server.close().closeAllConnections();
      await once(server, 'close');
    },
  };
}
