// What the page does for one case of the sweep.
import type { TensorLike } from 'sanderling';

import { describe, firstDataSet, openChecked, profile } from './checked_runs.js';
import type { EngineName, Settings } from './engines.js';
import { repeat, timeInTurns } from './timing.js';

// A case has few functions for the browser to optimise, and its neighbours share most of them.
const WARM_UP_MILLISECONDS = 25;
const PROFILE_SECONDS = 0.02;
const COPY_MILLISECONDS = 5;

/** The time to read `tensors` or write them, at the rate of the browser's own copy. */
async function copyTime(tensors: unknown[]): Promise<number> {
  const sizes = (tensors as TensorLike[]).map(({ data }) => (data as Uint8Array).byteLength);
  const half = Math.ceil(sizes.reduce((sum, size) => sum + size) / 2);
  const [from, to] = [new Uint8Array(half).fill(1), new Uint8Array(half).fill(2)];
  return repeat(() => Promise.resolve(to.set(from)), COPY_MILLISECONDS, 1);
}

/**
 * Times in milliseconds: of a run in each engine that fetches one element, of one that fetches all,
 * of our kernels alone, and of a copy.
 */
export async function raceCase(peer: EngineName, url: string, settings: Settings, seconds: number) {
  const folder = await describe(url, settings);
  const runs = [];
  for (const engine of ['sanderling', peer] as const) {
    runs.push((await openChecked(engine, folder, settings)).run);
  }
  const probes = runs.map((run) => () => run(['probe']));
  const timings = await timeInTurns([...probes, ...runs], seconds, 0, WARM_UP_MILLISECONDS);
  const [ours, theirs, oursInFull, theirsInFull] = timings.map(({ best }) => best);
  for (const run of runs) await run.release?.();
  const nodes = await profile(folder, settings, PROFILE_SECONDS);
  const { inputs, outputs } = (await firstDataSet(folder)).dataSet;
  return {
    ...{ ours, theirs, oursInFull, theirsInFull },
    kernels: nodes.reduce((sum, node) => sum + node.milliseconds, 0),
    flops: nodes.reduce((sum, node) => sum + node.flops, 0),
    copy: await copyTime([...Object.values(inputs), ...Object.values(outputs)]),
  };
}
