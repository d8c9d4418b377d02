import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';

/** The top of the checkout, with a closing slash. */
export const ROOT = fileURLToPath(new URL('..', import.meta.url));

/** The path of something from outside the project. locate.py fetches it, and lists the kinds. */
export function locate(kind: string, ...names: string[]): string {
  const output = execFileSync('python3', [`${ROOT}tools/locate.py`, kind, ...names], {
    encoding: 'utf8',
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  return output.trim().replace(/^.*\n/s, '');
}
