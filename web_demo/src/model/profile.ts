// Charts where a model's time goes.
import type { InferenceSession } from 'sanderling';

import { duration, timeChart } from '../bars.js';
import { element } from '../elements.js';
import type { Task } from '../status.js';
import type { Feed } from './feeds.js';

const SLOWEST_SHOWN = 12;
// The first run also plans the memory, and browsers optimise WebAssembly only after a while.
const BUDGET_MILLISECONDS = 500;

/** Returns the quickest of several runs, under a heading. */
export async function profile(
  session: InferenceSession,
  feeds: Record<string, Feed>,
  task: Task,
): Promise<HTMLElement[]> {
  task.report('Running');
  let best = await session.profile(feeds, { signal: task.signal });
  const end = performance.now() + BUDGET_MILLISECONDS;
  do {
    const next = await session.profile(feeds, { signal: task.signal });
    if (next.milliseconds < best.milliseconds) best = next;
  } while (performance.now() < end);

  const slowest = [...best.nodes]
    .sort((a, b) => b.milliseconds - a.milliseconds)
    .slice(0, SLOWEST_SHOWN);
  const cost = `${duration(best.milliseconds)} and ${(best.peakBytes / 1e6).toFixed(1)} MB`;
  return [
    element('h3', {}, `One run takes ${cost}. The slowest nodes:`),
    timeChart(
      slowest.map(({ op, name, milliseconds }) => [name ? `${op} · ${name}` : op, milliseconds]),
    ),
  ];
}
