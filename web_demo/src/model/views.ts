// The pieces that the tab's lists are made of.
import { element } from '../elements.js';

export function note(text: string): HTMLElement {
  return element('p', { className: 'note' }, text);
}

/** A value's name, with its type and shape. */
export function valueHeading(name: string, type: string): HTMLElement {
  return element(
    'p',
    { className: 'value' },
    element('b', {}, name),
    ' ',
    element('code', {}, type),
  );
}

/** A list that shows its first few items, and the others on request. `kind` is their plural. */
export function foldedList(items: HTMLElement[], shown: number, kind: string): HTMLElement {
  const list = (part: HTMLElement[]) => element('ul', { className: 'list' }, ...part);
  if (items.length <= shown + 1) return list(items);
  const summary = element('summary', {}, `${items.length - shown} more ${kind}`);
  const others = element('details', {}, summary, list(items.slice(shown)));
  return element('div', {}, list(items.slice(0, shown)), others);
}

/** With four digits, unless it is whole. */
export function numberText(value: number | bigint): string {
  const isWhole = typeof value === 'bigint' || Number.isSafeInteger(value);
  const rounded = isWhole ? value : Number(value.toPrecision(4));
  const isTiny = rounded !== 0 && Math.abs(Number(rounded)) < 1e-3 && !isWhole;
  return isTiny ? Number(rounded).toExponential() : String(rounded);
}
