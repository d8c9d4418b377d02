// What the benchmark can measure. Each gives the columns of a table, and one row for a model.
import { existsSync } from 'node:fs';
import { readFile, stat, writeFile } from 'node:fs/promises';
import { setTimeout } from 'node:timers/promises';

import type { Browser } from 'playwright-core';

import type { EngineName, Settings } from './page/engines.js';
import type { Folder } from './page/jobs.js';
import { median } from './page/timing.js';
import type { BenchStage, RemoteJobs } from './stage.js';

export interface Context {
  stage: BenchStage;
  peer: EngineName;
  settings: Settings;
  seconds: number;
  /** The address of a tiny model. */
  tinyModel: string;
}

export interface Measurement {
  columns: string[];
  /** The cells under `columns`, and the peer's cost over ours. */
  measure(
    path: string,
    folder: Folder,
    context: Context,
  ): Promise<{ cells: number[]; advantage: number }>;
}

const COLD_STARTS = 5;
const MEMORY_ROUNDS = 3;
const SETTLING_MILLISECONDS = 1500;

export const RUN_TIME: Measurement = {
  columns: ['Peer, ms', 'Ours, ms', 'Peer, GFLOP/s', 'Ours, GFLOP/s', 'Ratio of medians'],
  async measure(path, folder, { stage, peer, settings, seconds }) {
    if (existsSync(`${path}/layers`)) {
      await stage.inNewPage(async (page) =>
        page.firstResult(
          'sanderling',
          await page.describe(`${folder.url}layers/`, settings),
          settings,
        ),
      );
    }
    return stage.inNewPage(async (page) => {
      const [ours, theirs] = await page.race(['sanderling', peer], folder, settings, seconds);
      const nodes = await page.profile(folder, settings, 0);
      const megaflops = nodes.reduce((sum, node) => sum + node.flops, 0) / 1e6;
      const rates = [megaflops / theirs.best, megaflops / ours.best];
      return {
        cells: [theirs.best, ours.best, ...rates, theirs.median / ours.median],
        advantage: theirs.best / ours.best,
      };
    });
  },
};

export const COLD_START: Measurement = {
  columns: ['Peer, ms', 'Ours, ms'],
  async measure(_path, folder, { stage, peer, settings }) {
    const start = (engine: EngineName) =>
      stage.inNewPage((page) => page.firstResult(engine, folder, settings));
    const [ours, theirs]: [number[], number[]] = [[], []];
    for (let round = 0; round < COLD_STARTS; round++) {
      ours.push(await start('sanderling'));
      theirs.push(await start(peer));
    }
    return { cells: [median(theirs), median(ours)], advantage: median(theirs) / median(ours) };
  },
};

export const LOAD_MEMORY: Measurement = {
  columns: ['File, MB', 'Peer, × file', 'Ours, × file'],
  async measure(path, folder, context) {
    const { size } = await stat(`${path}/model.onnx`);
    const ours = await peakOfLoading('sanderling', folder, context);
    const theirs = await peakOfLoading(context.peer, folder, context);
    return { cells: [size / 1e6, theirs / size, ours / size], advantage: theirs / ours };
  },
};

function peakOfLoading(engine: EngineName, folder: Folder, context: Context): Promise<number> {
  return medianPeak(engine, context, (page) => page.load(engine, folder.url, context.settings));
}

/** How far `work` raises the peak of memory, in `rounds` new pages whose engine has started. */
export async function medianPeak(
  engine: EngineName,
  { stage, settings, tinyModel }: Pick<Context, 'stage' | 'settings' | 'tinyModel'>,
  work: (page: RemoteJobs) => Promise<unknown>,
  rounds = MEMORY_ROUNDS,
): Promise<number> {
  const peaks = [];
  for (let round = 0; round < rounds; round++) {
    const peak = await stage.inNewPage(async (page) => {
      // The engine's own code is not the model's cost, and neither is the start of the page.
      await page.load(engine, tinyModel, settings);
      await setTimeout(SETTLING_MILLISECONDS);
      return peakDuring(stage, () => work(page));
    });
    peaks.push(peak);
  }
  return median(peaks);
}

/** The bytes by which `work` raises the peak of Chromium's renderers, as Linux counts them. */
async function peakDuring(stage: BenchStage, work: () => Promise<unknown>): Promise<number> {
  const protocol = await (stage.browser as Browser).newBrowserCDPSession();
  const { processInfo } = await protocol.send('SystemInfo.getProcessInfo');
  const renderers = processInfo.filter(({ type }) => type === 'renderer').map(({ id }) => id);
  const peak = async () => {
    const reports = await Promise.all(
      renderers.map((id) => readFile(`/proc/${id}/status`, 'utf8')),
    );
    return reports.reduce((sum, text) => sum + 1024 * Number(/VmHWM:\s*(\d+)/.exec(text)?.[1]), 0);
  };
  // This sets the peak back to the present size.
  for (const id of renderers) await writeFile(`/proc/${id}/clear_refs`, '5');
  const before = await peak();
  await work();
  return (await peak()) - before;
}
