// What bench/stage.ts can ask of the page. Arguments and results are JSON.
import { type Folder, openChecked } from './checked_runs.js';
import { ENGINES, type EngineName, type Run, type Settings } from './engines.js';
import { timeInTurns } from './timing.js';

export { describe, type Folder, profile } from './checked_runs.js';
export { openSpeaker, speak, surprise } from './decoding_jobs.js';
export { raceCase } from './sweep_jobs.js';

// Idle threads spin for a moment before they sleep, on cores that the next engine needs.
const SPIN_MILLISECONDS = 100;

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
