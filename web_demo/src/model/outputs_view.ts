// Shows what a run gave: each output's shape, its first values and their range.
import type { Outputs, Tensor, Value } from 'sanderling';

import { element } from '../elements.js';
import type { Task } from '../status.js';
import { forEachIndex } from './slices.js';
import { ARRAYS, elementReader, typeText } from './tensors.js';
import { foldedList, note, numberText, valueHeading } from './views.js';

const OUTPUTS_SHOWN = 3;
const VALUES_SHOWN = 10;

export async function outputsView(outputs: Outputs<Value>, task: Task): Promise<HTMLElement> {
  const rows: HTMLElement[] = [];
  for (const [name, value] of Object.entries(outputs)) {
    const row = element('li', {}, valueHeading(name, kindOf(value)));
    row.append(element('p', { className: 'elements' }, preview(value)));
    if (hasRange(value)) row.append(note(await rangeOf(value, task)));
    rows.push(row);
  }
  return foldedList(rows, OUTPUTS_SHOWN, 'outputs');
}

function kindOf(value: Value): string {
  if (value === null) return 'absent';
  if (Array.isArray(value)) return `sequence of ${value.length}`;
  return value instanceof Map ? `map of ${value.size}` : typeText(value.type, value.dims);
}

function preview(value: Value): string {
  if (value === null) return '';
  if (Array.isArray(value)) return listed(value.length, 1, (index) => `[${preview(value[index])}]`);
  if (value instanceof Map) {
    const entries = [...value];
    return listed(value.size, VALUES_SHOWN, (index) => entries[index].map(elementText).join(': '));
  }
  const elementAt = elementReader(value);
  const elements = listed(value.data.length, VALUES_SHOWN, (index) =>
    elementText(elementAt(index)),
  );
  return value.type in ARRAYS ? elements : `Encoded as ${elements}`;
}

function listed(length: number, most: number, textAt: (index: number) => string): string {
  const first = Array.from({ length: Math.min(length, most) }, (_, index) => textAt(index));
  return [...first, ...(length > most ? ['…'] : [])].join(', ');
}

function elementText(value: number | bigint | string): string {
  return typeof value === 'string' ? JSON.stringify(value) : numberText(value);
}

function hasRange(value: Value): value is Tensor {
  if (value === null || Array.isArray(value) || value instanceof Map) return false;
  return value.size > 1 && value.type !== 'string' && value.type in ARRAYS;
}

async function rangeOf(tensor: Tensor, task: Task): Promise<string> {
  const elementAt = elementReader(tensor);
  const seen = { least: Infinity, most: -Infinity, mostAt: 0, sum: 0, count: 0 };
  await forEachIndex(tensor.size, 'Reading the outputs', task, (index) => {
    const value = Number(elementAt(index));
    if (Number.isNaN(value)) return;
    if (value > seen.most) [seen.most, seen.mostAt] = [value, index];
    seen.least = Math.min(seen.least, value);
    seen.sum += value;
    seen.count++;
  });
  if (seen.count === 0) return 'All are NaN.';
  const [least, mean, most] = [seen.least, seen.sum / seen.count, seen.most].map(numberText);
  const place = coordinates(seen.mostAt, tensor.dims).join(', ');
  const others = seen.count < tensor.size ? ` NaN: ${tensor.size - seen.count}.` : '';
  return `Least ${least}, mean ${mean}, largest ${most} at [${place}].${others}`;
}

function coordinates(index: number, dims: readonly number[]): number[] {
  const place: number[] = [];
  for (const size of dims.toReversed()) {
    place.unshift(index % size);
    index = Math.floor(index / size);
  }
  return place;
}
