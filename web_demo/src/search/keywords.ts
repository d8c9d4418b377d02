// Keyword scores, by BM25.
import { splitWords } from './word_pieces.js';

// The customary values: how soon a repeated word stops counting, and how much length is punished.
const SATURATION = 1.2;
const LENGTH_WEIGHT = 0.75;

const termsOf = (text: string) => splitWords(text).filter((word) => /[\p{L}\p{N}]/u.test(word));

/** The score of each passage that holds a word of `query`, by its index. All are below 1. */
export function keywordScores(query: string, passages: string[]): Map<number, number> {
  const documents = passages.map(termsOf);
  const meanLength = documents.flat().length / documents.length;
  const terms = [...new Set(termsOf(query))].map((term) => {
    const holders = documents.filter((words) => words.includes(term)).length;
    return { term, rarity: Math.log(1 + (documents.length - holders + 0.5) / (holders + 0.5)) };
  });
  const ceiling = terms.reduce((sum, { rarity }) => sum + rarity, 0);

  const scores = new Map<number, number>();
  documents.forEach((words, index) => {
    const damping = SATURATION * (1 - LENGTH_WEIGHT + (LENGTH_WEIGHT * words.length) / meanLength);
    let score = 0;
    for (const { term, rarity } of terms) {
      const count = words.filter((word) => word === term).length;
      score += (rarity * count) / (count + damping);
    }
    if (score > 0) scores.set(index, score / ceiling);
  });
  return scores;
}
