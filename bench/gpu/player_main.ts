// The process behind a Player: it answers calls of jobs.ts, one at a time.
import * as jobs from './jobs.js';

export type Reply = { result: unknown } | { error: string };

process.on('message', async ([job, values]: [keyof typeof jobs, never[]]) => {
  let reply: Reply;
  try {
    reply = { result: await (jobs[job] as (...values: never[]) => unknown)(...values) };
  } catch (error) {
    reply = { error: error instanceof Error ? error.message : String(error) };
  }
  process.send?.(reply);
});
// An open device would keep the process alive.
process.on('disconnect', () => process.exit());
