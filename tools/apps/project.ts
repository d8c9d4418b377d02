import { execFile } from 'node:child_process';
import { mkdirSync, mkdtempSync, realpathSync, writeFileSync } from 'node:fs';
import { cp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';

import { locate } from '../locate.js';
import { packedTarball } from './tarball.js';

// Hard links spare the copying of 750 MB. Bundlers would see through symbolic ones.
const LINK_OR_COPY = 'set -- "$1"/* "$1"/.bin node_modules; cp -al "$@" 2>&- || cp -a "$@"';

/** A user's project outside the checkout. It begins with a package.json and an empty public/. */
export class Project {
  readonly folder = realpathSync(mkdtempSync(join(tmpdir(), 'sanderling-app-')));

  constructor() {
    mkdirSync(this.path('public'));
    writeFileSync(this.path('package.json'), '{ "private": true, "type": "module" }');
  }

  /** It may also get the clients, bundlers and checkers that the tests pin, or their frameworks. */
  async installTarball({ thirdParties = false, frameworks = false } = {}): Promise<this> {
    await cp(packedTarball(), this.path('sanderling.tgz'));
    await this.shell('npm install --offline --no-audit --ignore-scripts ./sanderling.tgz');
    if (thirdParties) await this.shell(LINK_OR_COPY, locate('third-parties'));
    if (frameworks) await this.shell(LINK_OR_COPY, locate('frameworks'));
    return this;
  }

  path(name: string): string {
    return join(this.folder, name);
  }

  write(name: string, contents: string | Uint8Array): Promise<void> {
    return writeFile(this.path(name), contents);
  }

  /** Runs `script` in the app's folder, with `values` as $1 and so on, and returns its output. */
  async shell(script: string, ...values: string[]): Promise<string> {
    const options = { cwd: this.folder };
    const { stdout } = await promisify(execFile)('sh', ['-ec', script, 'sh', ...values], options);
    return stdout.trim();
  }

  remove(): Promise<void> {
    return rm(this.folder, { recursive: true, force: true });
  }
}
