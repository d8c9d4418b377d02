// Times a model and its nodes.
import type { Feeds, InferenceSession, Profile } from 'sanderling';

import type { Task } from '../status.js';
import { timedRounds } from './rounds.js';

// A median needs three runs to be rid of one that was disturbed.
const RUNS = { least: 3, most: 200 };
// Browsers optimise WebAssembly only after a while.
const BUDGET_MILLISECONDS = 1000;

export interface TypicalProfile extends Profile {
  runs: number;
}

/** Each time is the median of several runs, since in any one some node is interrupted. */
export async function typicalProfile(
  session: InferenceSession,
  feeds: Feeds,
  task: Task,
): Promise<TypicalProfile> {
  const runs: Profile[] = [];
  for (const round of timedRounds(RUNS, BUDGET_MILLISECONDS, 'Timing', task)) {
    runs[round] = await session.profile(feeds, { signal: task.signal });
  }
  const last = runs[runs.length - 1];
  // A branch on a random value may make a run take other nodes.
  const alike = runs.filter(({ nodes }) => nodes.length === last.nodes.length);
  return {
    runs: alike.length,
    peakBytes: last.peakBytes,
    milliseconds: medianTime(alike),
    nodes: last.nodes.map((node, index) => ({
      ...node,
      milliseconds: medianTime(alike.map(({ nodes }) => nodes[index])),
    })),
  };
}

function medianTime(timed: { milliseconds: number }[]): number {
  const times = timed.map(({ milliseconds }) => milliseconds).sort((a, b) => a - b);
  return times[Math.floor((times.length - 1) / 2)];
}
