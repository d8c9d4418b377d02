import { spawnSync } from 'node:child_process';

import { ROOT } from '../../../tools/locate.js';

export interface Outcome {
  status: number | null;
  stdout: string;
  stderr: string;
}

/** Runs the built command line with this Node. */
export function sanderling(...args: string[]): Outcome {
  const options = { encoding: 'utf8', maxBuffer: 1 << 28 } as const;
  return spawnSync(process.execPath, [`${ROOT}dist/cli.js`, ...args], options);
}
