// Greedy decoding with the models of tools/models/scripts/export_decoder.py, in either engine.
import type * as Sanderling from 'sanderling';

/** What the two engines have in common. */
export type Api = Pick<typeof Sanderling, 'InferenceSession' | 'Tensor'>;
type Feeds = Record<string, Sanderling.Tensor>;

/** One text in the making. */
export class Generation {
  private cache: Feeds = {};
  private length = 0;

  /** `context` is fed at every step. With `keeps`, the cache stays in the engine. */
  constructor(
    private readonly api: Api,
    private readonly session: Sanderling.InferenceSession,
    private readonly context: Feeds,
    private readonly keeps: boolean,
  ) {
    for (const input of session.inputMetadata) {
      if (!input.name.startsWith('past') || !input.isTensor) continue;
      const [, heads, , size] = input.shape as [string, number, string, number];
      this.cache[input.name] = new api.Tensor('float32', [], [1, heads, 0, size]);
    }
  }

  get cacheBytes(): number {
    return Object.values(this.cache).reduce((sum, { size }) => sum + 4 * size, 0);
  }

  /** Appends `tokens` to the text, and returns the likeliest one after them. */
  async step(tokens: number[]): Promise<number> {
    const row = (values: number[]) =>
      new this.api.Tensor('int64', BigInt64Array.from(values, BigInt), [1, values.length]);
    const feeds = {
      ...this.context,
      ...this.cache,
      input_ids: row(tokens),
      position_ids: row(tokens.map((_, index) => this.length + index)),
      attention_mask: row(Array<number>(this.length + tokens.length).fill(1)),
    };
    const keep = this.session.outputNames.filter((name) => name.startsWith('present'));
    const { logits, ...present } = await this.session.run(feeds, this.keeps ? { keep } : {});
    this.dispose();
    for (const [name, tensor] of Object.entries(present)) {
      this.cache[name.replace('present', 'past_key_values')] = tensor;
    }
    this.length += tokens.length;
    const scores = logits?.data as Float32Array;
    return scores.indexOf(scores.reduce((best, score) => Math.max(best, score)));
  }

  /** The `count` tokens that follow `prompt`. */
  async continue(prompt: number[], count: number): Promise<number[]> {
    const tokens: number[] = [];
    while (tokens.length < count)
      tokens.push(await this.step(tokens.length ? tokens.slice(-1) : prompt));
    return tokens;
  }

  dispose(): void {
    for (const tensor of Object.values(this.cache)) tensor.dispose();
    this.cache = {};
  }
}
