// The page's side of bench/decoding/.
import { loadEngine, type OnnxEngine, openModel, type Settings } from './engines.js';
import { decodeGreedily, type Decoder, Generation } from './generation.js';
import { openWllama } from './wllama.js';

/** An engine with a model, and the way in which it decodes. `url` is the model's folder. */
export type Setup = { url: string } & (
  | { way: 'generate'; settings: Settings }
  | { way: 'run'; engine: OnnxEngine; settings: Settings }
  | { way: 'wllama'; modules: string }
);

export interface Speech {
  tokens: number[];
  /** The milliseconds from the call until each token came. */
  times: number[];
}

type Voice = (prompt: number[], count: number, reuse: boolean) => AsyncIterable<number>;

interface Generator {
  generate(prompt: number[], options: object): AsyncIterable<number>;
}

const voices: Voice[] = [];

async function openDecoder(engine: OnnxEngine, url: string, settings: Settings): Promise<Decoder> {
  const api = await loadEngine(engine, settings);
  const keeps = engine !== 'onnxruntime';
  const session = await openModel(engine, `${url}model.onnx`, settings);
  let context = {};
  const heard = await fetch(`${url}encoder_input.bin`);
  if (heard.ok) {
    const encoder = await openModel(engine, `${url}encoder.onnx`, settings);
    const { shape } = encoder.inputMetadata[0] as unknown as { shape: number[] };
    const input = new api.Tensor('float32', new Float32Array(await heard.arrayBuffer()), shape);
    context = await encoder.run({ input }, keeps ? { keep: encoder.outputNames } : {});
  }
  const config = await fetch(`${url}genai_config.json`);
  const headSize = config.ok ? (await config.json()).model.decoder.head_size : undefined;
  return { api, session, context, keeps, headSize };
}

async function openVoice(setup: Setup): Promise<Voice> {
  switch (setup.way) {
    case 'generate': {
      const session = await openModel('sanderling', `${setup.url}model.onnx`, setup.settings);
      const generator = session as unknown as Generator;
      return (prompt, maxTokens, reuse) => generator.generate(prompt, { maxTokens, reuse });
    }
    case 'run': {
      const decoder = await openDecoder(setup.engine, setup.url, setup.settings);
      return (prompt, count) => decodeGreedily(decoder, prompt, count);
    }
    case 'wllama':
      return openWllama(setup.modules, `${setup.url}model.gguf`);
  }
}

/** Loads the model, and returns a number for `speak`. */
export async function openSpeaker(setup: Setup): Promise<number> {
  return voices.push(await openVoice(setup)) - 1;
}

export async function speak(speaker: number, ...request: Parameters<Voice>): Promise<Speech> {
  const speech: Speech = { tokens: [], times: [] };
  const start = performance.now();
  for await (const token of voices[speaker](...request)) {
    speech.times.push(performance.now() - start);
    speech.tokens.push(token);
  }
  return speech;
}

/** Our mean negative log-likelihood of a text that is read in `pieces`. */
export async function surprise(url: string, settings: Settings, pieces: number[][]) {
  const text = new Generation(await openDecoder('sanderling', url, settings));
  const rows = [];
  for (const piece of pieces) rows.push(...(await text.step(piece)));
  const following = pieces.flat().slice(1);
  let total = 0;
  for (const [at, token] of following.entries()) {
    const chosen = rows[at][token];
    total += Math.log(rows[at].reduce((sum, score) => sum + Math.exp(score - chosen), 0));
  }
  return total / following.length;
}
