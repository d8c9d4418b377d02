// The command line of the benchmark of decoding. docs/performance.md explains its method.
import { cpus } from 'node:os';
import { parseArgs } from 'node:util';

import { locate } from '../tools/locate.js';
import { urlOf } from '../tools/web/stage.js';
import { ANSWERS } from './decoding/answers.js';
import { FLOAT16 } from './decoding/float16.js';
import { MEMORY } from './decoding/footprint.js';
import { SECOND_TURN } from './decoding/second_turn.js';
import { SPEED } from './decoding/speed.js';
import { WEB_PEER } from './decoding/web_peer.js';
import { openStage, tinyFolder } from './stage.js';
import { otherBuild } from './user_paths.js';

const USAGE = `npm run bench:generate -- [OPTION...]

Measures greedy decoding with the engine in dist/. It makes all of the first six measurements,
unless some are chosen.

  --speed        SmolLM2 in four bits on one thread and two, against wllama and native onnxruntime
  --answers      its tokens and its perplexity against native onnxruntime's
  --memory       how far it raises the peak of memory with a long prompt (Linux)
  --reuse        how soon a second turn starts, with the cache of the first and without
  --float16      the speed and the memory of SmolLM2 in float16 (Linux)
  --peer         distilgpt2 and Whisper against onnxruntime-web
  --against DIR  add the dist/ of another build of ours to --float16
  --no-wllama    leave wllama, which takes most of the time, out of --speed
  --turns N      how many turns each engine gets, of which the best counts (3)`;

const MEASUREMENTS = {
  speed: SPEED,
  answers: ANSWERS,
  memory: MEMORY,
  reuse: SECOND_TURN,
  float16: FLOAT16,
  peer: WEB_PEER,
};
const WLLAMA_NEEDS = ['gguf', 'wllama'];

const flag = { type: 'boolean', default: false } as const;
const { values: options } = parseArgs({
  options: {
    turns: { type: 'string', default: '3' },
    against: { type: 'string' },
    ...{ speed: flag, answers: flag, memory: flag, reuse: flag, float16: flag, peer: flag },
    ...{ 'no-wllama': flag, help: flag },
  },
});
const turns = Number(options.turns);

async function main(): Promise<void> {
  const against = options.against && otherBuild(options.against);
  const names = Object.keys(MEASUREMENTS) as (keyof typeof MEASUREMENTS)[];
  const chosen = names.filter((name) => options[name]);
  const measurements = (chosen.length > 0 ? chosen : names).map((name) => MEASUREMENTS[name]);
  const folders: Record<string, string> = {};
  for (const need of measurements.flatMap(({ needs }) => needs)) {
    if (!WLLAMA_NEEDS.includes(need)) folders[need] ??= locate('decoder', need);
    else if (!options['no-wllama']) folders[need] = locate(need);
  }
  const tiny = tinyFolder();
  const stage = await openStage([...Object.values(folders), tiny], { against });
  const venue = { stage, folders, turns, tinyModel: urlOf(tiny), hasBaseline: Boolean(against) };
  try {
    console.log(`${cpus()[0]?.model}, Chromium ${await stage.browser.version()}`);
    for (const { title, print } of measurements) {
      console.log(`\n${title}\n`);
      await print(venue).catch((error) => {
        console.error(String(error));
        process.exitCode = 1;
      });
    }
  } finally {
    await stage.close();
  }
}

if (options.help || !(Number.isInteger(turns) && turns >= 1)) {
  console.log(USAGE);
  process.exitCode = options.help ? 0 : 2;
} else {
  await main();
}
