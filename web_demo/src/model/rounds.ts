// Decides how often a measurement is repeated.
import type { Task } from '../status.js';

/** Counts rounds until the time is spent, within the limits of `rounds`, and reports how far it is. */
export function* timedRounds(
  rounds: { least: number; most: number },
  milliseconds: number,
  activity: string,
  task: Task,
): Generator<number> {
  const start = performance.now();
  for (let round = 0; round < rounds.most; round++) {
    const spent = Math.min((performance.now() - start) / milliseconds, round / rounds.least);
    if (spent >= 1) return;
    task.report(activity, Math.max(spent, round / rounds.most));
    yield round;
  }
}
