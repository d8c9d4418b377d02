// Serves the demo to the test file that imports this, and acts as a visitor in Chromium.
import assert from 'node:assert/strict';
import { rm } from 'node:fs/promises';
import { after, type TestContext } from 'node:test';

import type { Browser, Page, Route } from 'playwright-core';

import { locate, ROOT } from '../../tools/locate.js';
import { launchChromium } from '../../tools/web/browsers.js';
import { buildDemo } from '../../tools/web/demo_site.js';
import { serveFolders } from '../../tools/web/static_server.js';

export const MARKUP = '<img src=x>';

// Test files run side by side, so each has a site of its own.
const site = await buildDemo(`${ROOT}build/demo-${process.pid}`);
const server = await serveFolders({ '/': site }, { isolated: true });
const browsers = new Map<boolean, Browser>();

after(async () => {
  await Promise.all([server, ...browsers.values()].map((each) => each.close()));
  await rm(site, { recursive: true });
});

function serveFromHub(route: Route): Promise<void> {
  const [, ...names] = /co\/(.+)\/resolve\/(\w+)\/(.+)/.exec(route.request().url()) ?? [];
  const headers = { 'Access-Control-Allow-Origin': '*' };
  return route.fulfill({ path: locate('hub', ...names), headers });
}

interface Circumstances {
  hub?: (route: Route) => unknown;
  /** Whether the browser has a GPU, in software. */
  webgpu?: boolean;
  viewport?: { width: number; height: number };
}

/** Opens a tab in a new profile. The test fails on an uncaught error in the page. */
export async function visit(
  t: TestContext,
  tab: string,
  { hub = serveFromHub, webgpu = false, viewport }: Circumstances = {},
): Promise<Page> {
  const browser = browsers.get(webgpu) ?? (await launchChromium({ webgpu }));
  browsers.set(webgpu, browser);
  const page = await browser.newPage({ viewport });
  const errors: Error[] = [];
  page.on('pageerror', (error) => errors.push(error));
  page.setDefaultTimeout(120_000);
  t.after(async () => {
    await page.close();
    assert.deepEqual(errors, []);
  });
  await page.route('https://huggingface.co/**', hub);
  await page.goto(`${server.url}/`);
  await page.getByRole('tab', { name: tab }).click();
  return page;
}

export const press = (page: Page, name: string) => page.getByRole('button', { name }).click();
export const choose = (page: Page, files: Parameters<Page['setInputFiles']>[1]) =>
  page.getByRole('tabpanel').locator('[type=file]').first().setInputFiles(files);
export const upload = (name: string, buffer: Buffer) => ({ name, buffer, mimeType: '' });
