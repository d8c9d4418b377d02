// Three browsers behind one interface. A page reports by its title, which any policy lets it set.
import assert from 'node:assert/strict';
import { setTimeout } from 'node:timers/promises';

import { launchChromium, launchFirefox } from '../../../tools/web/browsers.js';
import { launchWebKit } from './webkit.js';

export interface Visitor {
  /** Opens `url` and returns the JSON that the page makes its title. */
  visit(url: string, expectedWarnings?: RegExp): Promise<unknown>;
  close(): Promise<void>;
}

interface Tab {
  goto(url: string, options: { timeout: number }): Promise<unknown>;
  title(): Promise<string>;
}

const PATIENCE = 120_000;

async function readReport(tab: Tab, url: string, faults: string[] = []): Promise<unknown> {
  await tab.goto(url, { timeout: PATIENCE });
  for (const end = Date.now() + PATIENCE; Date.now() < end; await setTimeout(50)) {
    const title = await tab.title();
    assert.deepEqual(faults, []);
    if (title.startsWith('{')) return JSON.parse(title);
  }
  assert.fail(`${url} did not report`);
}

/** It also fails on a warning in the console, which is all that a missing thread causes. */
async function chromium(): Promise<Visitor> {
  const browser = await launchChromium({ webgpu: true });
  async function visit(url: string, expectedWarnings?: RegExp): Promise<unknown> {
    const page = await browser.newPage();
    const faults: string[] = [];
    page.on('pageerror', (error) => faults.push(error.message));
    page.on('console', (message) => {
      if (!['warning', 'error'].includes(message.type())) return;
      if (expectedWarnings?.test(message.text())) return;
      if (!message.location().url.endsWith('favicon.ico')) faults.push(message.text());
    });
    return readReport(page, url, faults).finally(() => page.close());
  }
  return { visit, close: () => browser.close() };
}

async function firefox(): Promise<Visitor> {
  const browser = await launchFirefox();
  async function visitOnce(url: string): Promise<unknown> {
    const page = await browser.newPage();
    return readReport(page, url).finally(() => page.close());
  }
  // Under WebDriver, `new Worker` in a worker now and then never returns, even for an empty script.
  const visit = (url: string) =>
    url.endsWith('?worker') ? visitOnce(url).catch(() => visitOnce(url)) : visitOnce(url);
  return { visit, close: () => browser.close() };
}

async function webkit(): Promise<Visitor> {
  const browser = await launchWebKit();
  return { visit: (url) => readReport(browser, url), close: browser.close };
}

export const VISITORS = { chromium, firefox, webkit };
