// Turns texts into unit vectors with MiniLM.
import { InferenceSession, type SessionOptions, Tensor } from 'sanderling';

import { download } from '../hub.js';
import { HUB_FILES } from '../hub_files.js';
import type { Task } from '../status.js';
import { WordPieces } from './word_pieces.js';

export const WIDTH = 384;

export class Embedder {
  readonly #known = new Map<string, Float32Array>();

  private constructor(
    readonly session: InferenceSession,
    private readonly pieces: WordPieces,
  ) {}

  static async load(task: Task, options: SessionOptions): Promise<Embedder> {
    const vocabulary = await download(HUB_FILES.searchVocabulary, task);
    const model = await download(HUB_FILES.searchModel, task);
    task.report('Loading the model');
    const session = await InferenceSession.create(model, options);
    return new Embedder(session, new WordPieces(await vocabulary.text()));
  }

  /** `WIDTH` numbers for each text, end to end. */
  async embed(texts: string[], task: Task): Promise<Float32Array> {
    const vectors = new Float32Array(texts.length * WIDTH);
    for (const [index, text] of texts.entries()) {
      task.report('Reading the passages', index / texts.length);
      const vector = this.#known.get(text) ?? (await this.#run(text, task.signal));
      this.#known.set(text, vector);
      vectors.set(vector, index * WIDTH);
    }
    return vectors;
  }

  async #run(text: string, signal: AbortSignal): Promise<Float32Array> {
    const ids = this.pieces.encode(text);
    const row = (values: number[]) =>
      new Tensor('int64', BigInt64Array.from(values, BigInt), [1, ids.length]);
    const feeds = {
      input_ids: row(ids),
      attention_mask: row(ids.map(() => 1)),
      token_type_ids: row(ids.map(() => 0)),
    };
    const outputs = await this.session.run(feeds, { signal });
    const states = outputs.last_hidden_state.data as Float32Array;
    const sum = new Float32Array(WIDTH).map((_, column) =>
      ids.reduce((total, _id, token) => total + states[token * WIDTH + column], 0),
    );
    const length = Math.hypot(...sum);
    return sum.map((value) => value / length);
  }
}
