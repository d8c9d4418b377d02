// Finds and starts the browsers that the tests and the benchmark use.
import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';

import { type Browser, chromium } from 'playwright-core';

/** The path of a browser, which is installed first where Debian's packages allow that. */
export function browserPath(name: 'chromium' | 'firefox'): string {
  const script = fileURLToPath(new URL('browser_setup.py', import.meta.url));
  return execFileSync('python3', [script, name], {
    encoding: 'utf8',
    stdio: ['ignore', 'pipe', 'inherit'],
  }).trim();
}

/** Starts headless Chromium. No flag touches its JavaScript or WebAssembly engine. */
export function launchChromium(): Promise<Browser> {
  return chromium.launch({
    executablePath: browserPath('chromium'),
    args: ['--disable-gpu', '--disable-quic'],
  });
}
