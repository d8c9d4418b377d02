// Starts the browsers of the tests and the benchmark, headless. No flag touches their engines.
import { type Browser, type BrowserContext, chromium } from 'playwright-core';

import { locate } from '../locate.js';

const UNWANTED_FEATURES = [
  // Each window would load these two pages of Chromium's own, which doubles the cost of opening one.
  'WebUIOmniboxPopup',
  'WebUIOmniboxAimPopup',
  // The list replaces Playwright's. Of that, these call servers or get in a driver's way.
  'AimEnabled',
  'LensOverlay',
  'MediaRouter',
  'NetworkTimeServiceQuerying',
  'OptimizationHints',
  'DestroyProfileOnBrowserClose',
  'HttpsFirstBalancedModeAutoEnable',
  'HttpsUpgrades',
  'AvoidUnnecessaryBeforeUnloadCheckSync',
  'PaintHolding',
];

/** With `webgpu`, pages get SwiftShader as their adapter. */
export function launchChromium({ webgpu = false } = {}): Promise<Browser> {
  return chromium.launch({
    executablePath: locate('program', 'chromium'),
    args: [
      webgpu ? '--enable-unsafe-webgpu' : '--disable-gpu',
      '--disable-quic',
      `--disable-features=${UNWANTED_FEATURES.join()}`,
    ],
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
