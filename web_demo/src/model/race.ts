// Races onnxruntime-web. Each engine works in its own worker, and they take turns.
import type * as Peer from 'onnxruntime-web';
import { env, type InferenceSession } from 'sanderling';

import { timeChart } from '../bars.js';
import { element } from '../elements.js';
import { messageOf, type Task } from '../status.js';
import type { Feed } from './feeds.js';

const PEER_URL = new URL('onnxruntime/ort.wasm.bundle.min.mjs', document.baseURI).href;
const ROUNDS = { least: 3, most: 50 };
const BUDGET_MILLISECONDS = 3000;
// Relative to an output's largest element. Sums in another order stay well below it.
const ROUNDING = 1e-3;
// A sigmoid far below 1 is still only good to 1e-7, so a smaller output counts as this large.
const LEAST_SCALE = 1e-3;

type Outputs = Record<string, unknown>;

/** Gives both engines the same number of threads. It must precede the first session. */
export function fixThreadCount(): void {
  env.wasm.numThreads = crossOriginIsolated
    ? Math.min(4, Math.ceil(navigator.hardwareConcurrency / 2))
    : 1;
}

/** Returns the result, under a heading. */
export async function race(
  session: InferenceSession,
  files: { model: File; external: File[] },
  feeds: Record<string, Feed>,
  task: Task,
): Promise<HTMLElement[]> {
  task.report('Loading onnxruntime-web');
  const peer = (await import(PEER_URL)) as typeof Peer;
  Object.assign(peer.env.wasm, { proxy: true, numThreads: env.wasm.numThreads });
  const rival = await openRival(peer, files.model, files.external);
  // Its worker takes the inputs' buffers for good, so it gets a copy each time.
  const rivalFeeds = () =>
    Object.fromEntries(
      Object.entries(feeds).map(([name, { type, data, dims }]) => [
        name,
        new peer.Tensor(type, data.slice(), dims),
      ]),
    );
  try {
    const difference = largestDifference(
      await session.run(feeds, { signal: task.signal }),
      await rival.run(rivalFeeds()),
    );
    let [ours, theirs] = [Infinity, Infinity];
    const start = performance.now();
    for (let round = 0; round < ROUNDS.most; round++) {
      const spent = (performance.now() - start) / BUDGET_MILLISECONDS;
      if (spent > 1 && round >= ROUNDS.least) break;
      task.report('Racing', Math.max(spent, round / ROUNDS.most));
      ours = Math.min(ours, await timeOf(() => session.run(feeds, { signal: task.signal })));
      const copies = rivalFeeds();
      theirs = Math.min(theirs, await timeOf(() => rival.run(copies)));
    }
    return resultView(ours, theirs, difference);
  } finally {
    await rival.release();
  }
}

async function openRival(peer: typeof Peer, model: File, external: File[]) {
  try {
    return await peer.InferenceSession.create(await model.arrayBuffer(), {
      externalData: external.map((data) => ({ path: data.name, data })),
      enableCpuMemArena: true,
      enableMemPattern: true,
    });
  } catch (cause) {
    throw new Error(`onnxruntime-web cannot load this model: ${messageOf(cause)}`, { cause });
  }
}

async function timeOf(run: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await run();
  return performance.now() - start;
}

/** Relative to each output's largest element, and infinite where the outputs are of other kinds. */
function largestDifference(ours: Outputs, theirs: Outputs): number {
  const elementsOf = (value: unknown) =>
    (value as { data?: ArrayLike<unknown> } | undefined)?.data ?? [];
  const differences = Object.keys(theirs).map((name) => {
    const [a, b] = [elementsOf(ours[name]), elementsOf(theirs[name])];
    if (a.length !== b.length) return Infinity;
    let [gap, largest] = [0, LEAST_SCALE];
    for (let index = 0; index < b.length; index++) {
      const wanted = Number(b[index]);
      if (Number.isFinite(wanted)) largest = Math.max(largest, Math.abs(wanted));
      if (!Object.is(a[index], b[index])) gap = Math.max(gap, Math.abs(Number(a[index]) - wanted));
    }
    return Number.isNaN(gap) ? Infinity : gap / largest;
  });
  return Math.max(0, ...differences);
}

function resultView(ours: number, theirs: number, difference: number): HTMLElement[] {
  const headline =
    ours === 0 || theirs === 0
      ? "This model is too quick for the browser's clock"
      : `Sanderling is ${(theirs / ours).toFixed(1)}× as fast`;
  const agreement = difference <= ROUNDING ? 'agree' : 'differ';
  const { numThreads } = env.wasm;
  const threads = numThreads === 1 ? 'one thread' : `${numThreads} threads`;
  const method =
    `The outputs ${agreement}: the widest gap is ${difference.toExponential(1)} of an output's ` +
    `scale. The times are the best of interleaved runs, on ${threads} each.`;
  return [
    element('h3', {}, headline),
    timeChart([
      ['Sanderling', ours],
      ['onnxruntime-web', theirs],
    ]),
    element('p', { className: 'note' }, method),
  ];
}
