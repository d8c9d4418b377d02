// The command line of the benchmark on WebAssembly, which runs in a browser.
import { cpus } from 'node:os';
import { basename } from 'node:path';
import { parseArgs } from 'node:util';

import { locate } from '../tools/locate.js';
import { urlOf } from '../tools/web/stage.js';
import {
  COLD_START,
  type Context,
  LOAD_MEMORY,
  type Measurement,
  RUN_TIME,
} from './measurements.js';
import { CLASSIFIERS, FLOAT_MODELS, GROUPS } from './model_names.js';
import type { EngineName } from './page/engines.js';
import { printProfile } from './profile_report.js';
import { openStage, tinyFolder } from './stage.js';
import { printSweep } from './sweep/report.js';
import { geometricMean, ratio, Table } from './table.js';
import { modelFolder, otherBuild } from './user_paths.js';

const USAGE = `npm run bench -- [OPTION...] [MODEL...]

Races the engine in dist/ against onnxruntime-web. A MODEL is a folder in ONNX's backend-test
layout, a name in tools/models/, or a group: ${Object.keys(GROUPS).join(', ')}. The default is float.

  --threads N   threads for both engines (1); more than one implies --worker
  --worker      run ours in its worker, as it does by default in an app
  --plain       keep ours from relaxed SIMD, as in Safari
  --firefox     use Firefox in place of Chromium
  --litert      race LiteRT.js, on networks of the set that classify a picture
  --alone       race ours on one thread, to see what --threads gains
  --against DIR race the dist/ of another build of ours, with the same settings
  --seconds N   how long to time each model (4), or each case of the sweep (0.2)
  --sweep       race single operators: the lines of bench/sweep/cases.txt that contain a MODEL
  --cold        measure the time from a cold page to the first result
  --memory      measure how far loading raises the peak of memory (Chromium on Linux)
  --profile     print our time by operator and by shape, and race nothing
  --webgpu      race on WebGPU, with other options: see --webgpu --help`;

const flag = { type: 'boolean', default: false } as const;
const { values: options, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    threads: { type: 'string', default: '1' },
    seconds: { type: 'string' },
    against: { type: 'string' },
    ...{ worker: flag, plain: flag, firefox: flag, litert: flag, alone: flag },
    ...{ cold: flag, memory: flag, profile: flag, sweep: flag, help: flag },
  },
});
const threads = Number(options.threads);
const seconds = Number(options.seconds ?? (options.sweep ? 0.2 : 4));

const against = options.against && otherBuild(options.against);

function peerName(): EngineName {
  if (against) return 'baseline';
  return options.litert ? 'litert' : options.alone ? 'alone' : 'onnxruntime';
}

function pathOf(model: string): string {
  return modelFolder(model, (name) =>
    locate(options.litert ? 'litert-model' : 'raced-model', name),
  );
}

function describe(path: string, { stage, settings }: Pick<Context, 'stage' | 'settings'>) {
  return stage.inNewPage((page) => page.describe(urlOf(path), settings));
}

/** A model that fails gets its error in place of a row, and leaves the table without a mean. */
async function tabulate(measurement: Measurement, paths: string[], context: Context) {
  const table = new Table(['Model', 'Ratio', ...measurement.columns]);
  const advantages = [];
  for (const path of paths) {
    try {
      const { cells, advantage } = await measurement.measure(
        path,
        await describe(path, context),
        context,
      );
      table.row([basename(path), ratio(advantage), ...cells]);
      advantages.push(advantage);
    } catch (error) {
      table.row([`${basename(path)}: ${String(error).split('\n')[0]}`]);
      process.exitCode = 1;
    }
  }
  if (!process.exitCode) table.row(['Geometric mean', ratio(geometricMean(advantages))]);
}

function chosenPaths(): string[] {
  if (options.sweep) return [locate('sweep')];
  const defaults = options.litert ? CLASSIFIERS : FLOAT_MODELS;
  const models = positionals.flatMap((model) => GROUPS[model] ?? model);
  return (models.length > 0 ? models : defaults).map(pathOf);
}

async function main(): Promise<void> {
  const paths = chosenPaths();
  const tiny = tinyFolder();
  // A page's own thread may not wait for others, and a cold start is measured as an app has it.
  const worker = options.worker || options.cold || threads > 1;
  const settings = { threads, worker, plain: options.plain };
  const peer = peerName();
  const stage = await openStage([...paths, tiny], { firefox: options.firefox, against });
  try {
    const browser = `${options.firefox ? '' : 'Chromium '}${await stage.browser.version()}`;
    console.log(`${cpus()[0]?.model}, ${browser}, ${JSON.stringify({ peer, ...settings })}\n`);
    const context = { stage, peer, settings, seconds, tinyModel: urlOf(tiny) };
    if (options.sweep) {
      await printSweep(paths[0], positionals, context);
    } else if (options.profile) {
      for (const path of paths) {
        const folder = await describe(path, { stage, settings });
        printProfile(
          basename(path),
          await stage.inNewPage((page) => page.profile(folder, settings, seconds)),
        );
      }
    } else {
      const measurement = options.cold ? COLD_START : options.memory ? LOAD_MEMORY : RUN_TIME;
      await tabulate(measurement, paths, context);
    }
  } finally {
    await stage.close();
  }
}

if (options.help || !(Number.isInteger(threads) && threads >= 1 && seconds >= 0)) {
  console.log(USAGE);
  process.exitCode = options.help ? 0 : 2;
} else {
  await main();
}
