// SmolLM2 in four bits: ours against wllama and native onnxruntime.
import { urlOf } from '../../tools/web/stage.js';
import type { RemoteJobs } from '../stage.js';
import { ratio, Table } from '../table.js';
import { Native } from './native.js';
import {
  bestPaces,
  excerpt,
  expectRecorded,
  freshExcerpts,
  type Speaker,
  speakerIn,
} from './speakers.js';
import { FOUR_BIT_EXPORTS, IN_WORKER, type Measurement, pageOfText, type Venue } from './venue.js';

const PROMPT = 128;
/** The lengths of text around which decoding is timed, and for how many steps. */
const LENGTHS = [150, 1000];
const STEPS = 12;

const TITLES = ['Prompt of 128', 'Decoding at 150', 'Decoding at 1,000'];
const NATIVE = 'onnxruntime, int4';

const withThreads = (name: string) => `${name}, 2 threads`;
const ourName = (model: string) => `Ours, ${model.replace('smollm2_', '')}`;

/** For each of `speakers`, its tokens a second under `TITLES`. */
async function race(speakers: Speaker[], turns: number): Promise<number[][]> {
  const text = await pageOfText();
  const read = await bestPaces(speakers, freshExcerpts(text, PROMPT, turns), 1);
  const rows = read.map(({ prompt }) => [prompt]);
  for (const length of LENGTHS) {
    const prompt = excerpt(text, length - STEPS / 2);
    // This is not timed, so all may read it at once. Each turn then finds it in the cache.
    await Promise.all(speakers.map((speak) => speak(prompt, 1)));
    const paces = await bestPaces(speakers, Array(turns).fill(prompt), STEPS + 1);
    for (const [index, { decoding }] of paces.entries()) rows[index].push(decoding);
  }
  return rows;
}

async function speakersIn(page: RemoteJobs, { folders }: Venue) {
  const speakers: Record<string, Speaker> = {};
  for (const model of FOUR_BIT_EXPORTS) {
    const open = (threads: number) => {
      const settings = { ...IN_WORKER, threads };
      return speakerIn(page, { way: 'generate', url: urlOf(folders[model]), settings });
    };
    speakers[ourName(model)] = await open(1);
    speakers[withThreads(ourName(model))] = await open(2);
  }
  if (folders.wllama) {
    const [url, modules] = [urlOf(folders.gguf), urlOf(folders.wllama)];
    speakers['wllama, Q4_0'] = await speakerIn(page, { way: 'wllama', url, modules });
  }
  return speakers;
}

function printRates(rates: Record<string, number[]>): void {
  const table = new Table(['Tokens a second', ...TITLES], 36);
  for (const [name, row] of Object.entries(rates)) table.row([name, ...row]);
  console.log();
  const ratios = new Table(['Ratio', ...TITLES], 44);
  const compare = (title: string, name: string, other: string) =>
    ratios.row([title, ...rates[name].map((rate, at) => ratio(rate / rates[other][at]))]);
  const rivals = Object.keys(rates).filter((name) => !/^Ours|threads$/.test(name));
  for (const name of FOUR_BIT_EXPORTS.map(ourName)) {
    for (const rival of rivals) compare(`${name} over ${rival}`, name, rival);
    compare(`${withThreads(name)} over one`, withThreads(name), name);
  }
}

async function print(venue: Venue): Promise<void> {
  const folder = venue.folders.smollm2_int4;
  using alone = new Native(folder);
  using paired = new Native(folder, 2);
  using genai = new Native(folder);
  await venue.stage.inNewPage(async (page) => {
    const speakers: Record<string, Speaker> = {
      ...(await speakersIn(page, venue)),
      [NATIVE]: (prompt, count) => alone.call('run', prompt, count),
      [withThreads(NATIVE)]: (prompt, count) => paired.call('run', prompt, count),
      'onnxruntime-genai, int4': (prompt, count) => genai.call('generate', prompt, count),
    };
    for (const [name, speak] of Object.entries(speakers)) await expectRecorded(name, speak, folder);
    const rows = await race(Object.values(speakers), venue.turns);
    printRates(Object.fromEntries(Object.keys(speakers).map((name, at) => [name, rows[at]])));
  });
}

export const SPEED: Measurement = {
  title: 'SmolLM2 in four bits. onnxruntime and onnxruntime-genai are native.',
  needs: [...FOUR_BIT_EXPORTS, 'gguf', 'wllama'],
  print,
};
