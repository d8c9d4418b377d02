// Decoding by `run`, one call for each step, in any engine that has onnxruntime-web's API.
import type * as Sanderling from 'sanderling';

/** What the engines have in common. */
export type Api = Pick<typeof Sanderling, 'InferenceSession' | 'Tensor'>;
type Feeds = Record<string, Sanderling.Tensor>;

export interface Decoder {
  api: Api;
  session: Sanderling.InferenceSession;
  /** Fed at every step. */
  context: Feeds;
  /** Whether the cache stays in the engine. */
  keeps: boolean;
  /** For a model that leaves it symbolic. */
  headSize?: number;
}

/** One text in the making. */
export class Generation {
  private cache: Feeds = {};
  private length = 0;

  constructor(private readonly decoder: Decoder) {
    const { api, session, headSize } = decoder;
    for (const input of session.inputMetadata) {
      if (!input.name.startsWith('past') || !input.isTensor) continue;
      const [, heads, , size] = input.shape as [string, number, string, number];
      const dims = [1, heads, 0, headSize ?? size];
      const data = input.type === 'float16' ? new Uint16Array() : new Float32Array();
      this.cache[input.name] = new api.Tensor(input.type as 'float32', data as Float32Array, dims);
    }
  }

  /** Appends `tokens` to the text, and returns the model's rows of logits. */
  async step(tokens: number[]): Promise<Float32Array[]> {
    const { api, session, context, keeps } = this.decoder;
    const row = (values: number[]) =>
      new api.Tensor('int64', BigInt64Array.from(values, BigInt), [1, values.length]);
    const known: Feeds = {
      ...context,
      ...this.cache,
      input_ids: row(tokens),
      position_ids: row(tokens.map((_, index) => this.length + index)),
      attention_mask: row(Array<number>(this.length + tokens.length).fill(1)),
    };
    const feeds = Object.fromEntries(session.inputNames.map((name) => [name, known[name]]));
    const keep = session.outputNames.filter((name) => name.startsWith('present'));
    const { logits, ...present } = await session.run(feeds, keeps ? { keep } : {});
    this.dispose();
    for (const [name, tensor] of Object.entries(present)) {
      this.cache[name.replace('present', 'past_key_values')] = tensor;
    }
    this.length += tokens.length;
    // Those of a float16 model are a Float16Array, which reads alike.
    const [scores, [, rows, width]] = [logits.data as Float32Array, logits.dims];
    return Array.from({ length: rows }, (_, at) => scores.subarray(at * width, (at + 1) * width));
  }

  dispose(): void {
    for (const tensor of Object.values(this.cache)) tensor.dispose();
    this.cache = {};
  }
}

/** The `count` likeliest tokens after `prompt`. */
export async function* decodeGreedily(decoder: Decoder, prompt: number[], count: number) {
  const text = new Generation(decoder);
  for (let done = 0, tokens = prompt; done < count; done++) {
    const [scores] = (await text.step(tokens)).slice(-1);
    tokens = [scores.indexOf(scores.reduce((best, score) => Math.max(best, score)))];
    yield tokens[0];
  }
  text.dispose();
}
