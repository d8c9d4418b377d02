// SmolLM2. The graph ships with the page, and its external data is the published file of weights.
import { Tokenizer } from '@huggingface/tokenizers';
import { InferenceSession, type SessionOptions } from 'sanderling';

import { download, downloadJson } from '../hub.js';
import { HUB_FILES } from '../hub_files.js';
import type { Task } from '../status.js';

const END = '<|im_end|>';
// The model was tuned with this opening.
const OPENING =
  '<|im_start|>system\nYou are a helpful AI assistant named SmolLM, trained by Hugging Face';
export const MOST_TOKENS = 400;
// So small a model goes round in circles without it, and rambles with more.
const REPETITION_PENALTY = 1.05;

export class Assistant {
  private constructor(
    readonly session: InferenceSession,
    private readonly tokenizer: Tokenizer,
  ) {}

  static async load(task: Task, options: SessionOptions): Promise<Assistant> {
    const { chatTokenizer, chatTokenizerSettings, chatWeights } = HUB_FILES;
    const vocabulary = await downloadJson<object>(chatTokenizer, task);
    const settings = await downloadJson<object>(chatTokenizerSettings, task);
    const externalData = [{ path: chatWeights.path, data: await download(chatWeights, task) }];
    task.report('Loading the model');
    const session = await InferenceSession.create('smollm2.onnx', { ...options, externalData });
    return new Assistant(session, new Tokenizer(vocabulary, settings));
  }

  /**
   * Yields the answer so far after each token. `chat` holds the tokens of the earlier turns, and
   * gains those of this one once it has an answer. The session reads only what is new to it.
   */
  async *answer(chat: number[], question: string, signal: AbortSignal): AsyncGenerator<string> {
    const turn = `${END}\n<|im_start|>user\n${question}${END}\n<|im_start|>assistant\n`;
    const asked = this.#encode(chat.length === 0 ? OPENING + turn : turn);
    const tokens = this.session.generate(chat.concat(asked), {
      maxTokens: MOST_TOKENS,
      stopTokens: this.#encode(END),
      repetitionPenalty: REPETITION_PENALTY,
      signal,
    });
    const answer: number[] = [];
    for await (const token of tokens) {
      if (answer.length === 0) chat.push(...asked);
      chat.push(token);
      answer.push(token);
      // A character may take several tokens.
      yield this.tokenizer.decode(answer).replace(/\uFFFD+$/, '');
    }
  }

  #encode(text: string): number[] {
    return this.tokenizer.encode(text).ids;
  }
}
