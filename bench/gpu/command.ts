// The command line of the benchmark on WebGPU, in a checkout and in a pack alike.
import { parseArgs } from 'node:util';

import { FLOAT_MODELS, INT8_MODELS } from '../model_names.js';
import { callOnce, type Host } from './player.js';
import { printChecks, printCounts, printProfiles, printTimes } from './reports.js';

const USAGE = `[OPTION...] [MODEL...]

Races the engine against onnxruntime-web on WebGPU, through Dawn, and checks the answers of both.
A MODEL is a folder in ONNX's backend-test layout, or the name of one of the benchmark's models.
Without any, it takes the float models. It counts, and on a hardware adapter it also times, unless
some of the first four options choose the tables.

  --check       check our answers on every data set and count our warm run, without the peer
  --counts      count what a warm run of each engine asks of WebGPU
  --times       time each engine's first result and warm run
  --profile     print our time by operator and by shape
  --int8        also take the quantised models
  --worker      time ours in its worker, as it does by default in an app
  --seconds N   how long to time each model (4)
  --starts N    how many cold starts each engine makes (3)`;

const REPORTS = {
  check: printChecks,
  counts: printCounts,
  times: printTimes,
  profile: printProfiles,
};
type Report = keyof typeof REPORTS;

const SOFTWARE_WARNING =
  "This adapter is software on the CPU. Its answers and counts hold, but its times are not a GPU's speed.";

export interface Setting {
  /** How the user starts the command. */
  command: string;
  host(): Promise<Host>;
  /** The folder for a MODEL. */
  folderOf(model: string): string;
}

export async function runCommand(args: string[], setting: Setting): Promise<void> {
  const flag = { type: 'boolean', default: false } as const;
  const { values: options, positionals } = parseArgs({
    args,
    allowPositionals: true,
    options: {
      seconds: { type: 'string', default: '4' },
      starts: { type: 'string', default: '3' },
      ...{ check: flag, counts: flag, times: flag, profile: flag },
      ...{ int8: flag, worker: flag, help: flag },
    },
  });
  const [seconds, starts] = [Number(options.seconds), Number(options.starts)];
  if (options.help || !(seconds >= 0 && Number.isInteger(starts) && starts >= 1)) {
    console.log(`${setting.command} ${USAGE}`);
    process.exitCode = options.help ? 0 : 2;
    return;
  }
  const host = await setting.host();
  const adapter = await callOnce(host, 'adapter');
  if (!adapter) {
    console.error(
      'Dawn finds no adapter. On Linux it needs a Vulkan driver: ' +
        "if one is installed, set VK_ICD_FILENAMES to its manifest's path.",
    );
    process.exitCode = 1;
    return;
  }
  const models = positionals.length > 0 ? positionals : FLOAT_MODELS;
  const folders = [...models, ...(options.int8 ? INT8_MODELS : [])].map(setting.folderOf);
  const chosen = (Object.keys(REPORTS) as Report[]).filter((report) => options[report]);
  const usual: Report[] = adapter.isSoftware ? ['counts'] : ['counts', 'times'];
  console.log(`Adapter: ${adapter.name}\n`);
  for (const report of chosen.length > 0 ? chosen : usual) {
    if (adapter.isSoftware) console.log(`${SOFTWARE_WARNING}\n`);
    await REPORTS[report](folders, { host, seconds, starts, worker: options.worker });
  }
}
