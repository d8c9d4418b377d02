// The stage on which the jobs of page/jobs.ts run.
import { copyFileSync, mkdirSync } from 'node:fs';

import { ROOT } from '../tools/locate.js';
import { launchChromium, launchFirefox } from '../tools/web/browsers.js';
import { Stage } from '../tools/web/stage.js';
import type * as jobs from './page/jobs.js';

/** The page's jobs, to be called from Node. */
export type RemoteJobs = typeof jobs;
export type BenchStage = Stage<RemoteJobs>;

/** Serves the engines and `folders`. `against` is the dist/ of another build of ours. */
export async function openStage(
  folders: string[],
  { firefox, against }: { firefox?: boolean; against?: string } = {},
): Promise<BenchStage> {
  const browser = await (firefox ? launchFirefox() : launchChromium());
  return Stage.open(browser, `${ROOT}bench/page/jobs.ts`, folders, {
    '/node_modules/': `${ROOT}node_modules`,
    ...(against && { '/baseline/': against }),
  });
}

/** A folder with the demo's digit model, under the name that every model has. */
export function tinyFolder(): string {
  const folder = `${ROOT}build/bench/tiny`;
  mkdirSync(folder, { recursive: true });
  copyFileSync(`${ROOT}web_demo/public/digits.onnx`, `${folder}/model.onnx`);
  return folder;
}
