// A browser, and a server with the engines and the models, for the jobs of page/jobs.ts.
import { copyFileSync, mkdirSync } from 'node:fs';

import { build } from 'esbuild';

import { launchChromium, launchFirefox } from '../tools/web/browsers.js';
import { ROOT } from '../tools/locate.js';
import { serveFolders, type StaticServer } from '../tools/web/static_server.js';
import type { Settings } from './page/engines.js';
import type * as jobs from './page/jobs.js';

/** The page's jobs, to be called from Node. */
export type RemoteJobs = typeof jobs;

// What Playwright and Puppeteer have in common.
interface Browser {
  version(): string | Promise<string>;
  newPage(): Promise<{
    goto(url: string): Promise<unknown>;
    evaluate(expression: string): Promise<unknown>;
    close(): Promise<void>;
  }>;
  close(): Promise<void>;
}

const BUNDLE = `${ROOT}build/bench`;

export class Stage {
  private constructor(
    readonly browser: Browser,
    private readonly server: StaticServer,
  ) {}

  /** Serves each of `folders` where `urlOf` says. */
  static async open(folders: string[], { firefox = false } = {}): Promise<Stage> {
    const entryPoints = [`${ROOT}bench/page/jobs.ts`];
    await build({ entryPoints, outdir: BUNDLE, bundle: true, splitting: true, format: 'esm' });
    const mounts = {
      '/': `${ROOT}bench/page`,
      '/bundle/': BUNDLE,
      '/dist/': `${ROOT}dist`,
      '/node_modules/': `${ROOT}node_modules`,
      ...Object.fromEntries(folders.map((folder) => [urlOf(folder), folder])),
    };
    const browser = await (firefox ? launchFirefox() : launchChromium());
    return new Stage(browser, await serveFolders(mounts, { isolated: true }));
  }

  /** Lets `work` call the jobs in a new page, which shares no cache with earlier ones in Chromium. */
  async inNewPage<T>(work: (page: RemoteJobs) => Promise<T>): Promise<T> {
    const page = await this.browser.newPage();
    const remote = new Proxy({} as RemoteJobs, {
      get:
        (_, job: string) =>
        (...values: unknown[]) =>
          page.evaluate(
            `import('/bundle/jobs.js').then((jobs) => jobs.${job}(...${JSON.stringify(values)}))`,
          ),
    });
    try {
      await page.goto(`${this.server.url}/`);
      return await work(remote);
    } finally {
      await page.close();
    }
  }

  describe(folder: string, settings: Settings): Promise<jobs.Folder> {
    return this.inNewPage((page) => page.describe(urlOf(folder), settings));
  }

  async close(): Promise<void> {
    await Promise.all([this.browser.close(), this.server.close()]);
  }
}

/** A folder with the demo's digit model, under the name that every model has. */
export function tinyFolder(): string {
  const folder = `${ROOT}build/bench/tiny`;
  mkdirSync(folder, { recursive: true });
  copyFileSync(`${ROOT}web_demo/public/digits.onnx`, `${folder}/model.onnx`);
  return folder;
}

export function urlOf(folder: string): string {
  return `/models/${Buffer.from(folder).toString('base64url')}/`;
}
