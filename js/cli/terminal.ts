/** Text for people: tables, sizes and a progress bar. */

/** `text` without the control characters by which a name in a model could steer a terminal. */
export function printable(text: string): string {
  return text.replace(
    /(?!\n)\p{Cc}/gu,
    (c) => `\\x${c.charCodeAt(0).toString(16).padStart(2, '0')}`,
  );
}

export function print(text = ''): void {
  clearProgress();
  console.log(printable(text));
}

/** Goes to standard error, and so leaves JSON on standard output whole. */
export function note(text: string): void {
  clearProgress();
  console.error(printable(text));
}

/** What JSON has no number for, a 64-bit integer, an infinity or NaN, becomes a string. */
export function toJson(value: unknown): string {
  const isOdd = (item: unknown) =>
    typeof item === 'bigint' || (typeof item === 'number' && !Number.isFinite(item));
  return JSON.stringify(value, (_, item: unknown) => (isOdd(item) ? String(item) : item), 2);
}

export function printJson(value: unknown): void {
  clearProgress();
  console.log(toJson(value));
}

/** Prints the rows in columns. Those that hold only figures are aligned to the right. */
export function printTable(head: readonly string[], body: readonly (readonly string[])[]): void {
  const rows = [head, ...body].map((row) => row.map((cell) => printable(cell).replace(/\n/g, ' ')));
  const columns = head.map((_, index) => ({
    width: rows.reduce((width, row) => Math.max(width, row[index].length), 0),
    isFigure: body.every((row) => /^(-?[\d.]+( ?[%\w]{1,2})?)?$/.test(row[index])),
  }));
  for (const row of rows) {
    const cells = columns.map(({ width, isFigure }, index) =>
      isFigure ? row[index].padStart(width) : row[index].padEnd(width),
    );
    print(cells.join('  ').trimEnd());
  }
}

/** As `1 run` or `2 runs`. */
export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

/** As `1.25 G`. */
export function withPrefix(count: number, unit = ''): string {
  const power = Math.min(Math.floor(Math.log10(Math.max(count, 1)) / 3), 4);
  const figure = power === 0 ? String(count) : (count / 1000 ** power).toFixed(2);
  return `${figure} ${['', 'k', 'M', 'G', 'T'][power]}${unit}`.trimEnd();
}

const BAR_WIDTH = 24;
let progressShown = false;

/** Draws on standard error, if that is a terminal. */
export function showProgress(fraction: number, label: string): void {
  if (!process.stderr.isTTY) return;
  const bar = '#'.repeat(Math.round(Math.min(fraction, 1) * BAR_WIDTH)).padEnd(BAR_WIDTH, '-');
  const line = `[${bar}] ${printable(label)}`.slice(0, (process.stderr.columns || 80) - 1);
  process.stderr.write(`\r${line}\x1b[K`);
  progressShown = true;
}

export function clearProgress(): void {
  if (progressShown) process.stderr.write('\r\x1b[K');
  progressShown = false;
}
