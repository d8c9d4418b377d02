// Ranks passages by the sum of two sparse scores: nearness in meaning, and shared keywords.
import { InferenceSession, Tensor } from 'sanderling';

import { track } from '../bars.js';
import { element, find } from '../elements.js';
import { Status, type Task } from '../status.js';
import { CORPUS } from './corpus.js';
import { Embedder, WIDTH } from './embedder.js';
import { keywordScores } from './keywords.js';

const MEANING_WEIGHT = 0.7;
// How many passages get a score for their meaning, and how many are shown.
const NEAREST = 10;
const SHOWN = 6;

interface Hit {
  passage: string;
  meaning: number;
  keywords: number;
  total: number;
}

let embedder: Embedder | undefined;
let fusion: InferenceSession | undefined;

export function startSearch(): void {
  const status = new Status('search');
  const corpus = find('#passages', HTMLTextAreaElement);
  corpus.value = CORPUS;
  find('#search-form', HTMLElement).addEventListener('submit', (event) => {
    event.preventDefault();
    void status.run(async (task) => {
      const passages = corpus.value.split('\n').filter((line) => line.trim());
      if (passages.length === 0) throw new Error('There are no passages to search.');
      const hits = await search(find('#query', HTMLInputElement).value, passages, task);
      const items = hits.slice(0, SHOWN).map((hit) => hitItem(hit, hits[0].total));
      find('#hits', HTMLElement).replaceChildren(...items);
    });
  });
}

/** The passages that scored, best first. */
async function search(query: string, passages: string[], task: Task): Promise<Hit[]> {
  embedder ??= await Embedder.load(task);
  fusion ??= await InferenceSession.create('fusion.onnx');
  const matches = keywordScores(query, passages);
  for (const [index, score] of matches) matches.set(index, score * (1 - MEANING_WEIGHT));

  const feeds = {
    embeddings: new Tensor('float32', await embedder.embed(passages, task), [
      passages.length,
      WIDTH,
    ]),
    query: new Tensor('float32', await embedder.embed([query], task), [WIDTH]),
    count: new Tensor('int64', [BigInt(Math.min(NEAREST, passages.length))], [1]),
    weight: new Tensor('float32', [MEANING_WEIGHT], []),
    keyword_labels: new Tensor('int64', BigInt64Array.from(matches.keys(), BigInt), [
      matches.size,
      1,
    ]),
    keyword_scores: new Tensor('float32', Float32Array.from(matches.values()), [matches.size]),
  };
  const outputs = await fusion.run(feeds, { signal: task.signal });
  const meanings = sparse(outputs.nearest, outputs.meaning);
  return Array.from(sparse(outputs.labels, outputs.scores), ([index, total]) => ({
    passage: passages[index],
    meaning: meanings.get(index) ?? 0,
    keywords: matches.get(index) ?? 0,
    total,
  })).sort((a, b) => b.total - a.total);
}

function sparse(labels: Tensor, cells: Tensor): Map<number, number> {
  const [indices, values] = [labels.data as BigInt64Array, cells.data as Float32Array];
  return new Map(Array.from(values, (value, entry) => [Number(indices[entry]), value]));
}

/** A total of `best` fills the bar. */
function hitItem(hit: Hit, best: number): HTMLElement {
  const parts = (['meaning', 'keywords', 'total'] as const).map((part) =>
    element('span', { className: part }, `${part} ${hit[part].toFixed(3)}`),
  );
  return element(
    'li',
    {},
    element('p', {}, hit.passage),
    best > 0 ? track(hit.meaning / best, hit.keywords / best) : track(),
    element('p', { className: 'parts' }, ...parts),
  );
}
