// What bench/stage.ts can ask of the page. Arguments and results are JSON.
import type { TensorLike } from 'sanderling';

import {
  checkOutputs,
  type Declarations,
  fetchFrom,
  readDataSets,
  readTolerance,
} from '../../js/testing/test_case.js';
import { ENGINES, type EngineName, openSession, type Run, type Settings } from './engines.js';
import { bestProfile } from './profiling.js';
import { timeInTurns } from './timing.js';

export { openSpeaker, speak, surprise } from './decoding_jobs.js';

/** A model with its data, described so that a page can read the data before it has any engine. */
export interface Folder extends Declarations {
  url: string;
}

// Idle threads spin for a moment before they sleep, on cores that the next engine needs.
const SPIN_MILLISECONDS = 100;

export async function describe(url: string, settings: Settings): Promise<Folder> {
  const { inputMetadata, outputMetadata } = await openSession(url, settings);
  return { url, inputMetadata, outputMetadata };
}

async function firstDataSet(folder: Folder) {
  const [dataSet] = await readDataSets(fetchFrom(folder.url), folder);
  if (!dataSet) throw new Error('there is no test_data_set_0');
  return { dataSet, feeds: dataSet.inputs as Record<string, TensorLike> };
}

/** Opens the model in `engine`, and throws unless its first result is right. */
async function openChecked(engine: EngineName, folder: Folder, settings: Settings) {
  const { dataSet, feeds } = await firstDataSet(folder);
  const start = performance.now();
  const run = await ENGINES[engine](folder.url, feeds, settings);
  const outputs = await run();
  const milliseconds = performance.now() - start;
  const [fault] = checkOutputs(outputs, dataSet, await readTolerance(fetchFrom(folder.url)));
  if (fault) throw new Error(`${engine} is wrong: ${fault}`);
  return { run, milliseconds };
}

/** The time of one run in each engine. */
export async function race(
  engines: EngineName[],
  folder: Folder,
  settings: Settings,
  seconds: number,
) {
  const runs: Run[] = [];
  for (const engine of engines) runs.push((await openChecked(engine, folder, settings)).run);
  return timeInTurns(runs, seconds, settings.threads > 1 ? SPIN_MILLISECONDS : 0);
}

/** The milliseconds from the import of `engine` to its first result. */
export async function firstResult(engine: EngineName, folder: Folder, settings: Settings) {
  return (await openChecked(engine, folder, settings)).milliseconds;
}

const kept: Run[] = [];

/** Loads a model without running it, and keeps it. */
export async function load(engine: EngineName, url: string, settings: Settings): Promise<void> {
  kept.push(await ENGINES[engine](url, {}, settings));
}

/** Our nodes, each with its best time in about `seconds` of runs. */
export async function profile(folder: Folder, settings: Settings, seconds: number) {
  const { feeds } = await firstDataSet(folder);
  return bestProfile(await openSession(folder.url, settings), feeds, seconds);
}
