import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync } from 'node:fs';
import { renameSync, rmSync, statSync } from 'node:fs';

import { ROOT } from '../locate.js';

const FOLDER = `${ROOT}build/tarball`;

/** Tells apart the packages that behave differently. */
function digestOfPackage(): string {
  const built = readdirSync(`${ROOT}dist`, { recursive: true }).map((name) => `dist/${name}`);
  const hash = createHash('sha256');
  for (const name of ['package.json', ...built.sort()]) {
    if (statSync(ROOT + name).isFile()) hash.update(name).update(readFileSync(ROOT + name));
  }
  return hash.digest('hex').slice(0, 16);
}

/** The path of what `npm pack` makes of dist/. That takes seconds, so the test files share it. */
export function packedTarball(): string {
  const tarball = `${FOLDER}/${digestOfPackage()}.tgz`;
  if (existsSync(tarball)) return tarball;
  mkdirSync(FOLDER, { recursive: true });
  // Test files run side by side, and none may see half a tarball.
  const scratch = mkdtempSync(`${FOLDER}/packing-`);
  execFileSync('npm', ['pack', '--ignore-scripts', '--silent', ROOT], { cwd: scratch });
  renameSync(`${scratch}/${readdirSync(scratch)[0]}`, tarball);
  rmSync(scratch, { recursive: true });
  return tarball;
}
