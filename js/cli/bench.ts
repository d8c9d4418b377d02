import type { Feeds, InferenceSession, Profile } from 'sanderling';
import { quote } from '../messages.js';
import { openModel, SESSION_OPTIONS, type Command } from './command.js';
import { INPUT_OPTION, inventTensor, readFeeds } from './feeds.js';
import { counted, print, printable, printJson, printTable, showProgress } from './terminal.js';

// V8 needs about this long to recompile the hot kernels with its optimising tier.
const WARM_UP_MILLISECONDS = 500;
const DEFAULT_MILLISECONDS = 2000;
const SLOWEST_NODES = 15;

/** Times runs for as long as `progress(runs, milliseconds)` is below 1. */
async function timeRuns(
  session: InferenceSession,
  feeds: Feeds,
  label: string,
  progress: (runs: number, milliseconds: number) => number,
): Promise<number[]> {
  const times = [];
  for (let total = 0, shown = -1; progress(times.length, total) < 1;) {
    const percent = Math.floor(100 * progress(times.length, total));
    if (percent > shown) showProgress((shown = percent) / 100, label);
    const start = performance.now();
    await session.run(feeds);
    times.push(performance.now() - start);
    total += times[times.length - 1];
  }
  return times;
}

function printProfile({ nodes, milliseconds: total, peakBytes }: Profile): void {
  const figures = (group: Profile['nodes']) => {
    const time = group.reduce((sum, node) => sum + node.milliseconds, 0);
    const flops = group.reduce((sum, node) => sum + node.flops, 0);
    const rate = flops > 0 && time > 0 ? (flops / time / 1e6).toFixed(1) : '';
    return [time.toFixed(3), `${((100 * time) / (total || 1)).toFixed(1)}%`, rate];
  };
  const columns = ['ms', 'Share', 'GFLOP/s'];
  const operators = [...new Set(nodes.map(({ op }) => op))].map((op) => {
    const alike = nodes.filter((node) => node.op === op);
    return [op, String(alike.length), ...figures(alike)];
  });
  print();
  printTable(
    ['Operator', 'Nodes', ...columns],
    operators.sort((a, b) => +b[2] - +a[2]),
  );
  const slowest = [...nodes]
    .sort((a, b) => b.milliseconds - a.milliseconds)
    .slice(0, SLOWEST_NODES);
  const shapes = (node: (typeof nodes)[number]) =>
    node.inputShapes.map((shape) => (shape ? `[${shape.join()}]` : '-')).join(' ');
  print();
  printTable(
    ['Node', 'Operator', ...columns, 'Inputs'],
    slowest.map((node) => [node.name, node.op, ...figures([node]), shapes(node)]),
  );
  print(`\nPeak memory: ${(peakBytes / 1e6).toFixed(1)} MB`);
}

export const bench: Command = {
  summary: 'Times a model. Inputs that are not given are made up, with 1 for each unknown size.',
  operand: 'MODEL',
  options: {
    input: INPUT_OPTION,
    runs: { value: 'N', help: 'the number of timed runs; by default as many as take 2 s' },
    profile: { help: 'also times each operator and node' },
    ...SESSION_OPTIONS,
  },

  async run(args) {
    const runs = args.count('runs');
    const start = performance.now();
    const session = await openModel(args);
    const load = performance.now() - start;
    const feeds = readFeeds(args, session);
    for (const input of session.inputMetadata) {
      if (Object.hasOwn(feeds, input.name)) continue;
      feeds[input.name] = inventTensor(input);
      if (input.shape.every(Number.isInteger)) continue;
      const sizes = `${quote(input.name)} is [${input.shape.join()}]`;
      console.error(printable(`${sizes}: each unknown size is taken as 1. See --dim and --input.`));
    }
    const [first] = await timeRuns(
      session,
      feeds,
      'warming up',
      (_, t) => t / WARM_UP_MILLISECONDS,
    );
    const times = await timeRuns(session, feeds, 'timing', (count, time) =>
      runs ? count / runs : time / DEFAULT_MILLISECONDS,
    );
    times.sort((a, b) => a - b);
    const quantile = (share: number) => times[Math.floor(share * times.length)];
    const milliseconds = { load, first, best: times[0], median: quantile(0.5), p90: quantile(0.9) };
    const profile = args.has('profile') ? await session.profile(feeds) : undefined;
    const { simd, threads, provider, adapter } = session.engine;
    if (args.has('json')) {
      printJson({ simd, threads, provider, adapter, runs: times.length, milliseconds, profile });
      return true;
    }
    print(`${counted(times.length, 'run')}, ${simd} SIMD, ${counted(threads, 'thread')}`);
    if (adapter) {
      const caveat = adapter.isFallbackAdapter
        ? ': software, whose times say nothing of a GPU'
        : '';
      print(`WebGPU on ${adapter.device || adapter.vendor}${caveat}`);
    }
    print();
    printTable(
      ['Load', 'First run', 'Best', 'Median', '90th percentile'],
      [Object.values(milliseconds).map((time) => `${time.toFixed(time < 10 ? 3 : 1)} ms`)],
    );
    if (profile) printProfile(profile);
    return true;
  },
};
