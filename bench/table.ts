/** Prints a Markdown table one row at a time. Its first column is text, and the others figures. */
export class Table {
  readonly #widths: number[];

  constructor(titles: string[], firstWidth = 22) {
    this.#widths = titles.map((title, column) => Math.max(title.length, column ? 7 : firstWidth));
    this.row(titles);
    this.row(this.#widths.map((width, column) => '-'.repeat(width - 1) + (column ? ':' : '-')));
  }

  row(cells: (string | number)[]): void {
    const padded = this.#widths.map((width, column) => {
      const cell = cells[column] ?? '';
      const text = typeof cell === 'number' ? figure(cell) : printable(cell);
      return column ? text.padStart(width) : text.padEnd(width);
    });
    console.log(`| ${padded.join(' | ')} |`);
  }
}

/** Names come from models, and must not steer the terminal. */
export function printable(text: string): string {
  return text.replace(/\p{Cc}/gu, ' ');
}

/** At least three significant digits. */
export function figure(value: number): string {
  if (!Number.isFinite(value)) return '';
  return Number.isInteger(value) || value >= 100 ? value.toFixed(0) : value.toPrecision(3);
}

export function ratio(value: number): string {
  return Number.isFinite(value) ? `${value.toFixed(2)}×` : '';
}

export function geometricMean(values: number[]): number {
  return Math.exp(values.reduce((sum, value) => sum + Math.log(value), 0) / values.length);
}
