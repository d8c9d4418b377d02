import { spawn } from 'node:child_process';
import { createInterface } from 'node:readline';

import { locate, ROOT } from '../../tools/locate.js';
import type { Speech } from '../page/decoding_jobs.js';

/** The methods of tools/models/scripts/serve_decoder.py, which says what they do. */
interface Methods {
  tokenize(text: string): number[];
  run(prompt: number[], count: number): Speech;
  generate(prompt: number[], count: number): Speech;
  shortfalls(prompt: number[], tokens: number[]): number[];
  surprise(pieces: number[][]): number;
}

/** Native onnxruntime with one decoder, in a process of its own. */
export class Native implements Disposable {
  readonly #process;
  readonly #answers;

  constructor(folder: string, threads = 1) {
    const script = `${ROOT}tools/models/scripts/serve_decoder.py`;
    this.#process = spawn(locate('genai-python'), [script, folder, String(threads)], {
      stdio: ['pipe', 'pipe', 'inherit'],
    });
    this.#answers = createInterface(this.#process.stdout)[Symbol.asyncIterator]();
  }

  async call<Name extends keyof Methods>(
    name: Name,
    ...values: Parameters<Methods[Name]>
  ): Promise<ReturnType<Methods[Name]>> {
    this.#process.stdin.write(`${JSON.stringify([name, ...values])}\n`);
    const answer = await this.#answers.next();
    if (answer.done) throw new Error(`Native onnxruntime ended during "${name}".`);
    return JSON.parse(answer.value);
  }

  [Symbol.dispose](): void {
    this.#process.kill();
  }
}
