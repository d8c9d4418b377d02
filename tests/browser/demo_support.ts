// Serves the demo to the test file that imports this, and acts as a visitor in Chromium.
import assert from 'node:assert/strict';
import { readFile, rm, writeFile } from 'node:fs/promises';
import { after, type TestContext } from 'node:test';

import type { Browser, Locator, Page } from 'playwright-core';

import { ROOT } from '../../tools/locate.js';
import { launchChromium } from '../../tools/web/browsers.js';
import { buildDemo } from '../../tools/web/demo_site.js';
import { serveFolders } from '../../tools/web/static_server.js';
import { serveHub } from './demo_hub.js';

const REAL_HUB = 'https://huggingface.co';
export const MARKUP = '<img src=x>';
export const PHONE = { width: 390, height: 720 };

export const hub = await serveHub();

// Test files run side by side, so each has a site of its own.
export const site = await buildDemo(`${ROOT}build/demo-${process.pid}`);
const [beforeHub, afterHub] = (await readFile(`${site}/index.html`, 'utf8')).split(REAL_HUB);
assert.ok(afterHub, 'The page must not reach the real hub.');
await writeFile(`${site}/index.html`, beforeHub + hub.url + afterHub);
export const server = await serveFolders({ '/': site }, { isolated: true });
const browsers = new Map<boolean, Browser>();

after(async () => {
  await Promise.all([hub, server, ...browsers.values()].map((each) => each.close()));
  await rm(site, { recursive: true });
});

interface Circumstances {
  /** Whether the browser has a GPU, in software. */
  webgpu?: boolean;
  viewport?: { width: number; height: number };
}

/** Opens a tab in a new profile. The test fails on an uncaught error in the page. */
export async function visit(
  t: TestContext,
  tab: string,
  { webgpu = false, viewport }: Circumstances = {},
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
  await page.goto(`${server.url}/`);
  await page.getByRole('tab', { name: tab }).click();
  return page;
}

/** Fails unless all of `part` is in the window, once it shows. */
export async function assertInView(part: Locator): Promise<void> {
  await part.waitFor();
  const [box, window] = [await part.boundingBox(), part.page().viewportSize()];
  assert.ok(box && window);
  const [right, bottom] = [box.x + box.width, box.y + box.height].map(Math.floor);
  const fits = box.x >= 0 && box.y >= 0 && right <= window.width && bottom <= window.height;
  assert.ok(fits, `${part} is at ${JSON.stringify(box)}`);
}

export const assertFocused = (part: Locator) => part.and(part.page().locator(':focus')).waitFor();

/** Keeps the page's requests for `url` waiting, until they are released. */
export async function hold(page: Page, url: string) {
  let release!: () => void;
  const released = new Promise<void>((resolve) => (release = resolve));
  let requests = 0;
  await page.route(url, async (route) => {
    requests++;
    await released;
    await route.continue();
  });
  return { asked: page.waitForRequest(url), release, requests: () => requests };
}

export const button = (page: Page, name: string) => page.getByRole('button', { name });
export const press = (page: Page, name: string) => button(page, name).click();
export const choose = (page: Page, files: Parameters<Page['setInputFiles']>[1]) =>
  page.getByRole('tabpanel').locator('[type=file]').first().setInputFiles(files);
export const upload = (name: string, buffer: Buffer) => ({ name, buffer, mimeType: '' });
