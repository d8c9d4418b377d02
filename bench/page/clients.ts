// The page's side of bench/clients.ts.
import { timeInTurns, type Timing } from './timing.js';

/** What tools/apps/clients/transformers.js exports. */
interface Client {
  settings: { numThreads: number };
  embedder(type: string): Promise<(texts: string[]) => Promise<number[][]>>;
  generator(): Promise<(prompt: string, tokens: number) => Promise<string>>;
}

const SENTENCE = 'The small bird runs along the shore, and feeds between the waves at low tide.';
const SECONDS = 5;
// The threads of the engine that has just run need a moment to stop spinning.
const PAUSE = 20;

function loadClients(threads: number): Promise<Client[]> {
  return Promise.all(
    ['sanderling', 'onnxruntime'].map(async (engine) => {
      const path = `/${engine}/transformers.js`;
      const client = (await import(path)) as Client;
      client.settings.numThreads = threads;
      return client;
    }),
  );
}

/** Our timing and the peer's, once their results have been found to `agree`. */
async function race<T>(calls: (() => Promise<T>)[], agree: (ours: T, theirs: T) => boolean) {
  const [ours, theirs] = [await calls[0](), await calls[1]()];
  if (!agree(ours, theirs)) throw new Error(`the results differ: ${ours}\n${theirs}`);
  return timeInTurns(calls, SECONDS, PAUSE);
}

/** Embeds `batch` texts, each of that many `sentences`. */
export async function embed(threads: number, type: string, batch: number, sentences: number) {
  const texts = Array<string>(batch).fill(Array(sentences).fill(SENTENCE).join(' '));
  const embedders = await Promise.all((await loadClients(threads)).map((it) => it.embedder(type)));
  const cosine = (a: number[], b: number[]) => a.reduce((sum, it, index) => sum + it * b[index], 0);
  return race(
    embedders.map((embedder) => () => embedder(texts)),
    (ours, theirs) => ours.every((vector, index) => cosine(vector, theirs[index]) > 0.99),
  );
}

export async function generate(threads: number, tokens: number): Promise<Timing[]> {
  const generators = await Promise.all((await loadClients(threads)).map((it) => it.generator()));
  return race(
    generators.map((generator) => () => generator(SENTENCE, tokens)),
    (ours, theirs) => ours === theirs,
  );
}
