// BERT's uncased tokenizer.

const PUNCTUATION = '\\p{P}$+<=>^`|~';
const TOKEN = new RegExp(`[${PUNCTUATION}\\p{sc=Han}]|[^${PUNCTUATION}\\p{sc=Han}\\s]+`, 'gu');
// MiniLM was trained on no more than this.
const MOST_TOKENS = 256;
const LONGEST_WORD = 100;

/** The words and punctuation marks of `text`, in lower case and without accents. */
export function splitWords(text: string): string[] {
  return (
    text
      .toLowerCase()
      .normalize('NFD')
      .replace(/\p{Mn}/gu, '')
      .match(TOKEN) ?? []
  );
}

export class WordPieces {
  readonly #ids: Map<string, number>;

  /** `vocabulary` has one piece to a line, in the order of their ids. */
  constructor(vocabulary: string) {
    this.#ids = new Map(vocabulary.split('\n').map((piece, id) => [piece, id]));
  }

  encode(text: string): number[] {
    const pieces = splitWords(text).flatMap((word) => this.#split(word));
    const framed = ['[CLS]', ...pieces.slice(0, MOST_TOKENS - 2), '[SEP]'];
    return framed.map((piece) => this.#ids.get(piece) ?? 0);
  }

  /** Takes the longest known piece off the front, again and again. */
  #split(word: string): string[] {
    if (word.length > LONGEST_WORD) return ['[UNK]'];
    const pieces = [];
    for (let start = 0, end; start < word.length; start = end) {
      const prefix = start > 0 ? '##' : '';
      end = word.length;
      while (end > start && !this.#ids.has(prefix + word.slice(start, end))) end--;
      if (end === start) return ['[UNK]'];
      pieces.push(prefix + word.slice(start, end));
    }
    return pieces;
  }
}
