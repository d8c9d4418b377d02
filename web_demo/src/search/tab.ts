// Ranks passages by the sum of two sparse scores: nearness in meaning, and shared keywords.
import { InferenceSession, Tensor } from 'sanderling';

import { duration, track } from '../bars.js';
import { element, find, reveal } from '../elements.js';
import { LazyModel } from '../lazy_model.js';
import { onProviderChange, placeOf } from '../provider.js';
import { Status, type Task } from '../status.js';
import { CORPUS } from './corpus.js';
import { Embedder, WIDTH } from './embedder.js';
import { keywordScores } from './keywords.js';

const MEANING_WEIGHT = 0.7;
// How many passages get a score for their meaning, and how many are shown.
const NEAREST = 10;
const SHOWN = 6;
// A phone has room for so many under the query.
const REVEALED = 3;

interface Hit {
  passage: string;
  meaning: number;
  keywords: number;
  total: number;
}

let fusion: InferenceSession | undefined;

export function startSearch(): void {
  const status = new Status('search');
  const model = new LazyModel(Embedder.load);
  const form = find('#search-form', HTMLFormElement);
  const corpus = find('#passages', HTMLTextAreaElement);
  const result = find('#search-result', HTMLElement);
  corpus.value = CORPUS;

  async function answer(task: Task): Promise<void> {
    result.replaceChildren();
    const query = find('#query', HTMLInputElement).value;
    const passages = corpus.value.split('\n').filter((line) => line.trim());
    if (passages.length === 0) throw new Error('There are no passages to search.');
    const embedder = await model.get(task);
    const start = performance.now();
    const hits = await search(embedder, query, passages, task);
    const time = `${duration(performance.now() - start)} ${placeOf(embedder.session)}`;
    const items = hits.slice(0, SHOWN).map((hit) => hitItem(hit, hits[0].total));
    task.report('');
    result.replaceChildren(
      element('p', { className: 'note' }, `Best for “${query}” · ${time}`),
      element('ol', { id: 'hits' }, ...items),
    );
    items.slice(0, REVEALED).forEach(reveal);
  }

  form.addEventListener('submit', (event) => {
    event.preventDefault();
    void status.run(answer);
  });
  onProviderChange(() => result.firstElementChild?.checkVisibility() && form.requestSubmit());
}

/** The passages that scored, best first. */
async function search(
  embedder: Embedder,
  query: string,
  passages: string[],
  task: Task,
): Promise<Hit[]> {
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
