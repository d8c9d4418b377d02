// Drives WebKitGTK through WebDriver. It has no headless mode, so it gets a display of its own.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout } from 'node:timers/promises';

import { locate } from '../../../tools/locate.js';
import { serveFolders } from '../../../tools/web/static_server.js';

const START_ATTEMPTS = 300;

async function freeAddress(): Promise<URL> {
  const server = await serveFolders({});
  await server.close();
  return new URL(server.url);
}

export async function launchWebKit() {
  const [driverProgram, xvfb] = [locate('program', 'webkit'), locate('program', 'xvfb')];
  const screen = spawn(xvfb, ['-displayfd', '1'], { stdio: ['ignore', 'pipe', 'ignore'] });
  const [display] = await once(screen.stdout, 'data');
  const address = await freeAddress();
  const driver = spawn(driverProgram, [`--port=${address.port}`], {
    env: { ...process.env, DISPLAY: `:${String(display).trim()}` },
    stdio: 'ignore',
  });
  const stop = () => [driver, screen].forEach((child) => child.kill());

  async function command<T>(method: string, path: string, body?: object): Promise<T> {
    const response = await fetch(new URL(path, address), { method, body: JSON.stringify(body) });
    const { value } = await response.json();
    if (!response.ok) throw new Error(`WebKit: ${value.error}: ${value.message}`);
    return value;
  }

  async function startSession(): Promise<string> {
    for (let attempt = 0; attempt < START_ATTEMPTS; attempt++, await setTimeout(100)) {
      if (await command('GET', '/status').catch(() => false)) break;
    }
    const reply = await command<{ sessionId: string }>('POST', '/session', { capabilities: {} });
    return `/session/${reply.sessionId}`;
  }

  const session = await startSession().catch((error: unknown) => {
    stop();
    throw error;
  });
  return {
    goto: (url: string) => command('POST', `${session}/url`, { url }),
    title: () => command<string>('GET', `${session}/title`),
    close: () => command<undefined>('DELETE', session).finally(stop),
  };
}
