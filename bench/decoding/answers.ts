// Whether we say what native onnxruntime says, each with the same export of SmolLM2.
import { urlOf } from '../../tools/web/stage.js';
import { Table } from '../table.js';
import { Native } from './native.js';
import { recordOf, speakerIn } from './speakers.js';
import { FOUR_BIT_EXPORTS, IN_WORKER, type Measurement, pageOfText, type Venue } from './venue.js';

const GREEDY_TOKENS = 64;
// Native onnxruntime's own 8-bit activations move the gap between its best two logits by 0.14 (RMS),
// and by up to 0.45 in 128 tokens, from what it computes in float32.
const NEAR_TIE = 0.5;
const PERPLEXITY_TOLERANCE = 0.01;
// The end of the page is read one token at a time, since a step has other kernels than a prompt.
const SINGLE_STEPS = 48;

async function compare(folder: string, { stage }: Venue) {
  using native = new Native(folder);
  const [url, text, { prompt }] = [urlOf(folder), await pageOfText(), recordOf(folder)];
  const pieces = [text.slice(0, -SINGLE_STEPS), ...text.slice(-SINGLE_STEPS).map((it) => [it])];
  const [[tokens, ourSurprise], nativeSurprise] = await Promise.all([
    stage.inNewPage(async (page) => {
      const speak = await speakerIn(page, { way: 'generate', url, settings: IN_WORKER });
      const { tokens } = await speak(prompt, GREEDY_TOKENS);
      return [tokens, await page.surprise(url, IN_WORKER, pieces)] as const;
    }),
    native.call('surprise', pieces),
  ]);
  const shortfalls = await native.call('shortfalls', prompt, tokens);
  return { shortfalls, ours: Math.exp(ourSurprise), theirs: Math.exp(nativeSurprise) };
}

async function print(venue: Venue): Promise<void> {
  const table = new Table([
    ...['Model', `Same, of ${GREEDY_TOKENS}`, 'Near ties', 'Others', 'Widest gap'],
    ...['Perplexity, native', 'Perplexity, ours', 'Difference'],
  ]);
  for (const model of FOUR_BIT_EXPORTS) {
    const { shortfalls, ours, theirs } = await compare(venue.folders[model], venue);
    const same = shortfalls.filter((gap) => gap === 0).length;
    const ties = shortfalls.filter((gap) => gap > 0 && gap <= NEAR_TIE).length;
    const [others, difference] = [GREEDY_TOKENS - same - ties, ours / theirs - 1];
    table.row([
      ...[model, same, ties, others, Math.max(...shortfalls)],
      ...[theirs.toFixed(3), ours.toFixed(3), `${(100 * difference).toFixed(2)}%`],
    ]);
    if (others > 0 || !(Math.abs(difference) <= PERPLEXITY_TOLERANCE)) process.exitCode = 1;
  }
}

export const ANSWERS: Measurement = {
  title: `Our greedy tokens as native onnxruntime ranks them (a near tie is within ${NEAR_TIE} of its best logit).`,
  needs: FOUR_BIT_EXPORTS,
  print,
};
