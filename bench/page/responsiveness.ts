// The page's side of bench/responsiveness.ts.
import { env, InferenceSession } from 'sanderling';

import { fetchFrom, readDataSets } from '../../js/testing/test_case.js';
import { median } from './timing.js';

const ABORTS = 10;

env.assetsUrl = '/dist/';

/** The result of `work`, and the longest time for which this thread ran no timer meanwhile. */
async function watchStalls<T>(work: () => Promise<T>): Promise<[result: T, stall: number]> {
  let [last, longest] = [performance.now(), 0];
  const tick = () => {
    longest = Math.max(longest, performance.now() - last);
    last = performance.now();
  };
  const timer = setInterval(tick, 1);
  const result = await work();
  tick();
  clearInterval(timer);
  return [result, longest];
}

export async function measure(url: string) {
  const [session, loadStall] = await watchStalls(() => InferenceSession.create(`${url}model.onnx`));
  const [{ inputs }] = await readDataSets(fetchFrom(url), session);
  await session.run(inputs);
  const start = performance.now();
  const [, runStall] = await watchStalls(() => session.run(inputs));
  const run = performance.now() - start;

  const delays = [];
  for (let turn = 0; turn < ABORTS; turn++) {
    const controller = new AbortController();
    const aborted = session.run(inputs, { signal: controller.signal }).catch(() => undefined);
    await new Promise((resolve) => setTimeout(resolve, (0.8 * run * turn) / ABORTS));
    const abortedAt = performance.now();
    controller.abort();
    // A run without feeds fails as soon as it has the session, and so tells when that is.
    await Promise.all([aborted, session.run({}).catch(() => undefined)]);
    delays.push(performance.now() - abortedAt);
  }
  const { threads } = session.engine;
  return [threads, run, median(delays), Math.max(...delays), loadStall, runStall];
}
