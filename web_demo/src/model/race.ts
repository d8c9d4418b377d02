// Races onnxruntime-web. Each engine works in its own worker, and they take turns.
import type { InferenceSession } from 'sanderling';

import { timeChart } from '../bars.js';
import { element } from '../elements.js';
import { placeOf } from '../provider.js';
import type { Task } from '../status.js';
import { agreementView } from './agreement.js';
import type { Inputs } from './inputs_form.js';
import type { LoadedModel } from './loading.js';
import { withRival } from './rival.js';
import { timedRounds } from './rounds.js';
import type { Tensors } from './tensors.js';
import { note } from './views.js';

const ROUNDS = { least: 3, most: 50 };
const BUDGET_MILLISECONDS = 3000;

/** Returns the result, under a heading. The inputs must be tensors, or left out. */
export async function race(model: LoadedModel, inputs: Inputs, task: Task): Promise<HTMLElement[]> {
  const { session, explanation } = model;
  const { signal } = task;
  const entries = Object.entries(inputs.feeds).filter(([, feed]) => feed !== null);
  const feeds = Object.fromEntries(entries) as Tensors;
  const runOurs = () => session.run(inputs.feeds, { signal });

  task.report('Running');
  const outputs = await runOurs();
  task.report('Loading onnxruntime-web');
  return withRival(model, session.engine.threads, signal, async (runTheirs) => {
    task.report('Running onnxruntime-web');
    const agreement = await agreementView(outputs, await runTheirs(feeds), explanation, task);
    const [ours, theirs]: number[][] = [[], []];
    for (const round of timedRounds(ROUNDS, BUDGET_MILLISECONDS, 'Racing', task)) {
      ours[round] = await timeOf(runOurs);
      theirs[round] = await timeOf(() => runTheirs(feeds));
    }
    const times = timesView(session, Math.min(...ours), Math.min(...theirs));
    return [...times, note(inputs.account), ...agreement];
  });
}

async function timeOf(run: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await run();
  return performance.now() - start;
}

function timesView(session: InferenceSession, ours: number, theirs: number): HTMLElement[] {
  const hasGpu = session.engine.provider === 'webgpu';
  const ratio = theirs / ours;
  const headline =
    ours === 0 || theirs === 0
      ? "This model is too quick for the browser's clock"
      : `Sanderling${hasGpu ? ' on the GPU' : ''} is ${ratio.toFixed(ratio < 1 ? 2 : 1)}× as fast`;
  const places = hasGpu
    ? 'Sanderling on the GPU and onnxruntime-web on the CPU'
    : `each engine ${placeOf(session)}`;
  return [
    element('h3', { className: 'headline' }, headline),
    timeChart([
      ['Sanderling', ours],
      ['onnxruntime-web', theirs],
    ]),
    note(`The times are the best of interleaved runs, with ${places}.`),
  ];
}
