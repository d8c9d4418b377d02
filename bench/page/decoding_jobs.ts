// The jobs of bench/generate.ts.
import { loadEngine, type OnnxEngine, openModel, type Settings } from './engines.js';
import { Generation } from './generation.js';
import { median } from './timing.js';

/** Milliseconds for each token, of the prompt and after it. */
export interface Pace {
  prompt: number;
  token: number;
}

const ROUNDS = 3;
const TOKENS_PER_ROUND = 6;

/** Returns a way to start texts, and what native onnxruntime generates. */
async function openDecoder(engine: OnnxEngine, url: string, settings: Settings) {
  const api = await loadEngine(engine, settings);
  const keeps = engine === 'sanderling';
  const session = await openModel(engine, `${url}model.onnx`, settings);
  let context = {};
  const heard = await fetch(`${url}encoder_input.bin`);
  if (heard.ok) {
    const encoder = await openModel(engine, `${url}encoder.onnx`, settings);
    const { shape } = encoder.inputMetadata[0] as unknown as { shape: number[] };
    const input = new api.Tensor('float32', new Float32Array(await heard.arrayBuffer()), shape);
    context = await encoder.run({ input }, keeps ? { keep: encoder.outputNames } : {});
  }
  const record = (await (await fetch(`${url}generation.json`)).json()) as {
    prompt: number[];
    tokens: number[];
  };
  return { start: () => new Generation(api, session, context, keeps), ...record };
}

async function pace(text: Generation, tokens: number[], length: number): Promise<Pace> {
  const time = async (step: number[]) => {
    const start = performance.now();
    await text.step(step);
    return (performance.now() - start) / step.length;
  };
  const prompt = await time(
    Array.from({ length }, (_, index) => tokens[index % tokens.length] ?? 0),
  );
  const times: number[] = [];
  for (const token of tokens.slice(0, TOKENS_PER_ROUND)) times.push(await time([token]));
  text.dispose();
  return { prompt, token: median(times) };
}

/** Our best pace and the peer's at each length. Throws unless both generate the recorded tokens. */
export async function raceDecoders(url: string, settings: Settings, lengths: number[]) {
  const decoders = [];
  for (const engine of ['sanderling', 'onnxruntime'] as const) {
    const decoder = await openDecoder(engine, url, settings);
    const tokens = await decoder.start().continue(decoder.prompt, decoder.tokens.length);
    if (tokens.join() !== decoder.tokens.join())
      throw new Error(`${engine} generates ${tokens.join()}`);
    decoders.push(decoder);
  }
  const results: Pace[][] = [];
  for (const length of lengths) {
    const best: Pace[] = [];
    for (let round = 0; round < ROUNDS; round++) {
      for (const [index, { start, tokens }] of decoders.entries()) {
        const now = await pace(start(), tokens, length);
        const { prompt, token } = best[index] ?? now;
        best[index] = { prompt: Math.min(prompt, now.prompt), token: Math.min(token, now.token) };
      }
    }
    results.push(best);
  }
  return results;
}

/** Generates a text of `length` tokens, and returns the bytes of its cache. */
export async function decode(engine: OnnxEngine, url: string, settings: Settings, length: number) {
  const { start, prompt } = await openDecoder(engine, url, settings);
  const text = start();
  await text.continue(prompt, length - prompt.length + 1);
  return text.cacheBytes;
}
