// A site in Chromium whose every file a test can spoil.
import { readdirSync, readFileSync } from 'node:fs';
import type { ServerResponse } from 'node:http';
import type { TestContext } from 'node:test';

import type { Browser, Page } from 'playwright-core';
import type { SessionOptions } from 'sanderling';

import { serve } from '../../node/support/http.js';
import type { App } from './app.js';

export type Route = (response: ServerResponse) => void;

export function file(body: Uint8Array | string, headers: Record<string, string> = {}): Route {
  const length = { 'Content-Length': Buffer.byteLength(body) };
  return (response) => response.writeHead(200, { ...length, ...headers }).end(body);
}

export function status(code: number): Route {
  return (response) => response.writeHead(code).end();
}

export const hangUp: Route = (response) => response.destroy();

/** Promises all of `body`, and hangs up after half. */
export function cutShort(body: Uint8Array, headers: Record<string, string> = {}): Route {
  return (response) => {
    response.writeHead(200, { 'Content-Length': body.length, ...headers });
    response.write(body.subarray(0, body.length / 2), () => response.destroy());
  };
}

export const WEB_PAGE = file('<!doctype html><title>App</title>', { 'Content-Type': 'text/html' });

/** The product of the model with 1, or else the error. */
export type Outcome = number | `${string}: ${string}`;

export class Site {
  /** By path. */
  readonly routes = new Map<string, Route>([['/', WEB_PAGE]]);
  /** Each as `GET /path`. */
  readonly requests: string[] = [];
  /** What the package has logged. */
  readonly warnings: string[] = [];
  page!: Page;

  static async open(t: TestContext, app: App, browser: Browser, headers = {}): Promise<Site> {
    const site = new Site();
    const dist = app.path('node_modules/sanderling/dist');
    for (const name of readdirSync(dist).filter((entry) => /\.(js|wasm)$/.test(entry))) {
      const type = name.endsWith('.js') ? 'text/javascript' : 'application/wasm';
      site.routes.set(`/${name}`, file(readFileSync(`${dist}/${name}`), { 'Content-Type': type }));
    }
    const origin = await serve(t, ({ method, url = '' }, response) => {
      site.requests.push(`${method} ${url}`);
      response.setHeaders(new Headers({ 'Cache-Control': 'no-store', ...headers }));
      (site.routes.get(url) ?? status(404))(response);
    });
    site.page = await browser.newPage();
    site.page.on(
      'console',
      (it) => it.text().startsWith('sanderling:') && site.warnings.push(it.text()),
    );
    t.after(() => site.page.close());
    await site.page.goto(origin);
    return site;
  }

  /** Loads /model.onnx, which maps a vector `x` to a vector `y`, and runs it. */
  run(options: SessionOptions = {}): Promise<Outcome> {
    return this.page.evaluate(`(async () => {
      const { InferenceSession, Tensor } = await import('/sanderling.js');
      try {
        const session = await InferenceSession.create('/model.onnx', ${JSON.stringify(options)});
        const { y } = await session.run({ x: new Tensor('float32', [1]) });
        await session.release();
        return y.data[0];
      } catch (error) {
        return error.code + ': ' + error.message;
      }
    })()`);
  }

  /** Each entry of Cache Storage, as `cache /path`. */
  cached(): Promise<string[]> {
    return this.page.evaluate(async () => {
      const entries = [];
      for (const name of await caches.keys()) {
        const requests = await (await caches.open(name)).keys();
        entries.push(...requests.map(({ url }) => `${name} ${new URL(url).pathname}`));
      }
      return entries;
    });
  }
}
