// What can be asked of a process that holds one engine on one model.
import { existsSync, readFileSync } from 'node:fs';

import {
  checkOutputs,
  readDataSets,
  type ReadFile,
  readTolerance,
} from '../../js/testing/test_case.js';
import { GpuCounter, type GpuCounts } from '../../tools/gpu/counter.js';
import { installDawn } from '../../tools/gpu/dawn.js';
import type { Run } from '../page/engines.js';
import { bestProfile } from '../page/profiling.js';
import { repeat } from '../page/timing.js';
import { ENGINES, type EngineName, type Feeds, type Model, openOurs } from './engines.js';

/** A folder's model, with the feeds of its first data set and what it must give for them. */
export type Case = Awaited<ReturnType<typeof readCase>>;

// The peer captures its graph in the second run, and settles its pool of buffers as soon.
const RUNS_UNTIL_WARM = 3;

// A browser has WebGPU loaded before the page starts, so no engine's time includes this.
const gpu = installDawn();
let run: Run;

export async function adapter() {
  const found = await gpu.requestAdapter();
  if (!found) return undefined;
  const { vendor, device, description, isFallbackAdapter } = found.info;
  return { name: [vendor, device, description].join(', '), isSoftware: isFallbackAdapter };
}

function readerOf(folder: string): ReadFile {
  return async (path) =>
    existsSync(`${folder}/${path}`) ? readFileSync(`${folder}/${path}`) : undefined;
}

export async function readCase(root: string, folder: string) {
  const read = readerOf(folder);
  const file = `${folder}/model.onnx`;
  const session = await openOurs({ root, file }, 'wasm', false);
  const [dataSet] = await readDataSets(read, session);
  await session.release();
  if (!dataSet) throw new Error('there is no test_data_set_0');
  const feeds = dataSet.inputs as Feeds;
  const axes = session.inputMetadata.flatMap((input) =>
    input.isTensor ? input.shape.map((size, axis) => [size, feeds[input.name].dims[axis]]) : [],
  );
  const sizes = Object.fromEntries(axes.filter(([size]) => size && typeof size === 'string'));
  const model: Model = { root, file, feeds, sizes };
  return { model, dataSet, tolerance: await readTolerance(read) };
}

function expectRight(
  outputs: Record<string, unknown>,
  { dataSet, tolerance }: Pick<Case, 'dataSet' | 'tolerance'>,
): void {
  const [fault] = checkOutputs(outputs, dataSet, tolerance);
  if (fault) throw new Error(`wrong: ${fault}`);
}

/** Gives the milliseconds from the import of `engine` to its first result, which must be right. */
export async function open(engine: EngineName, test: Case): Promise<number> {
  const start = performance.now();
  run = await ENGINES[engine](test.model);
  const outputs = await run();
  const milliseconds = performance.now() - start;
  expectRight(outputs, test);
  return milliseconds;
}

/** Follows `open`. A warm run may take another path than the first, so it is checked too. */
export async function warmUp(test: Case): Promise<void> {
  for (let done = 1; done < RUNS_UNTIL_WARM; done++) expectRight(await run(), test);
}

export function turn(milliseconds: number, least: number): Promise<number> {
  return repeat(run, milliseconds, least);
}

/** The counts of the warm run, with the peak of both. */
function overBoth(cold: GpuCounts, warm: GpuCounts): GpuCounts {
  return { ...warm, peakBytes: Math.max(cold.peakBytes, warm.peakBytes) };
}

/** What one warm run asks of WebGPU. */
export async function count(engine: EngineName, test: Case) {
  const counter = new GpuCounter();
  const cold = await counter.during(() => open(engine, test).then(() => warmUp(test)));
  const warm = await counter.during(async () => expectRight(await run(), test));
  return overBoth(cold, warm);
}

/**
 * Checks ours on every data set of `folder`, and then counts a second run of the last one. It runs
 * no more than that, since a software adapter is slow.
 */
export async function check(root: string, folder: string) {
  const counter = new GpuCounter();
  const session = await openOurs({ root, file: `${folder}/model.onnx` }, 'webgpu', false);
  const tolerance = await readTolerance(readerOf(folder));
  const dataSets = await readDataSets(readerOf(folder), session);
  if (dataSets.length === 0) throw new Error('there is no test_data_set_0');
  const checkRuns = (chosen: typeof dataSets) =>
    counter.during(async () => {
      for (const dataSet of chosen) {
        expectRight(await session.run(dataSet.inputs as Feeds), { dataSet, tolerance });
      }
    });
  const cold = await checkRuns(dataSets);
  const warm = await checkRuns(dataSets.slice(-1));
  const onCpu = (await session.explain()).nodes.filter(({ reason }) => reason);
  return { ...overBoth(cold, warm), onCpu };
}

export async function profile({ model }: Case, seconds: number) {
  return bestProfile(await openOurs(model, 'webgpu', false), model.feeds, seconds);
}
