// Opens the model of a folder in an engine, on the folder's own data.
import type { TensorLike } from 'sanderling';

import {
  checkOutputs,
  type Declarations,
  fetchFrom,
  readDataSets,
  readTolerance,
} from '../../js/testing/test_case.js';
import { ENGINES, type EngineName, openSession, type Settings } from './engines.js';
import { bestProfile } from './profiling.js';

/** A model with its data, described so that a page can read the data before it has any engine. */
export interface Folder extends Declarations {
  url: string;
}

export async function describe(url: string, settings: Settings): Promise<Folder> {
  const session = await openSession(url, settings);
  await session.release();
  return { url, inputMetadata: session.inputMetadata, outputMetadata: session.outputMetadata };
}

export async function firstDataSet(folder: Folder) {
  const [dataSet] = await readDataSets(fetchFrom(folder.url), folder);
  if (!dataSet) throw new Error('there is no test_data_set_0');
  return { dataSet, feeds: dataSet.inputs as Record<string, TensorLike> };
}

/** Opens the model in `engine`, and throws unless its first result is right. */
export async function openChecked(engine: EngineName, folder: Folder, settings: Settings) {
  const { dataSet, feeds } = await firstDataSet(folder);
  const start = performance.now();
  const run = await ENGINES[engine](folder.url, feeds, settings);
  const outputs = await run();
  const milliseconds = performance.now() - start;
  const [fault] = checkOutputs(outputs, dataSet, await readTolerance(fetchFrom(folder.url)));
  if (fault) throw new Error(`${engine} is wrong: ${fault}`);
  return { run, milliseconds };
}

/** Our nodes, each with its best time in about `seconds` of runs. */
export async function profile(folder: Folder, settings: Settings, seconds: number) {
  const { feeds } = await firstDataSet(folder);
  return bestProfile(await openSession(folder.url, settings), feeds, seconds);
}
