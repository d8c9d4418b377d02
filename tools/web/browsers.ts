// Starts the browsers of the tests and the benchmark, headless. No flag touches their engines.
import { type Browser, type BrowserContext, chromium } from 'playwright-core';

import { locate } from '../locate.js';

/** With `webgpu`, pages get SwiftShader as their adapter. */
export function launchChromium({ webgpu = false } = {}): Promise<Browser> {
  return chromium.launch({
    executablePath: locate('program', 'chromium'),
    args: [webgpu ? '--enable-unsafe-webgpu' : '--disable-gpu', '--disable-quic'],
  });
}

/** Extensions need a profile, so this is a context of its own. */
export function launchWithExtension(folder: string): Promise<BrowserContext> {
  return chromium.launchPersistentContext('', {
    executablePath: locate('program', 'chromium'),
    args: ['--disable-gpu', `--load-extension=${folder}`],
    ignoreDefaultArgs: ['--disable-extensions'],
  });
}

/** Through Puppeteer, since Playwright drives only its own build of Firefox. */
export async function launchFirefox() {
  const { launch } = await import('puppeteer-core');
  const executablePath = locate('program', 'firefox');
  return launch({ browser: 'firefox', executablePath, protocolTimeout: 600_000 });
}
