// A browser and a server, with which Node calls the functions of a module in a page.
import { relative } from 'node:path';

import { build } from 'esbuild';

import { ROOT } from '../locate.js';
import { serveFolders, type StaticServer } from './static_server.js';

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

/** `Jobs` is the type of the module. The arguments and results of its functions are JSON. */
export class Stage<Jobs extends object> {
  private constructor(
    readonly browser: Browser,
    private readonly server: StaticServer,
  ) {}

  /**
   * Bundles the file `module`, and serves it to cross-origin isolated pages along with /dist/, each
   * of `folders` where `urlOf` says, and `mounts`. Closing the stage closes `browser`.
   */
  static async open<Jobs extends object>(
    browser: Browser,
    module: string,
    folders: string[],
    mounts: Record<string, string> = {},
  ): Promise<Stage<Jobs>> {
    const outdir = `${ROOT}build/stage/${relative(ROOT, module)}`;
    const entryPoints = { jobs: module };
    await build({ entryPoints, outdir, bundle: true, splitting: true, format: 'esm' });
    const served = {
      '/': `${ROOT}tools/web/empty_page`,
      '/bundle/': outdir,
      '/dist/': `${ROOT}dist`,
      ...Object.fromEntries(folders.map((folder) => [urlOf(folder), folder])),
      ...mounts,
    };
    return new Stage(browser, await serveFolders(served, { isolated: true }));
  }

  /** Lets `work` call the jobs in a new page, which shares no cache with earlier ones in Chromium. */
  async inNewPage<T>(work: (page: Jobs) => Promise<T>): Promise<T> {
    const page = await this.browser.newPage();
    const remote = new Proxy({} as Jobs, {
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

  async close(): Promise<void> {
    await Promise.all([this.browser.close(), this.server.close()]);
  }
}

export function urlOf(folder: string): string {
  return `/models/${Buffer.from(folder).toString('base64url')}/`;
}
