import type { TensorLike } from '../element_types.js';
import { elementsOf } from '../formats/elements.js';
import type { PlainValue } from '../formats/onnx_values.js';

/** A float passes if `|got - want| <= atol + rtol * |want| + scaled * max|want|`. */
export interface Tolerance {
  /** By default 1e-3, and 2^-6 for bfloat16. */
  readonly rtol?: number;
  /** By default 1e-6. */
  readonly atol?: number;
  /** By default 0. */
  readonly scaled?: number;
}

type Element = number | bigint | string;

function summarize(value: PlainValue | undefined): string {
  if (value === null || value === undefined) return 'nothing';
  if (Array.isArray(value)) return `a sequence of ${value.length}`;
  if (value instanceof Map) return `a map of ${value.size}`;
  return `${value.type}[${value.dims.join()}]`;
}

function show(element: Element): string {
  if (typeof element === 'string') return JSON.stringify(element);
  const isRounded = typeof element === 'number' && !Number.isInteger(element);
  return String(isRounded ? Number(element.toPrecision(8)) : element);
}

function coordinates(index: number, dims: readonly number[]): string {
  const place = dims.map(() => 0);
  for (let axis = dims.length - 1; axis >= 0; axis--) {
    place[axis] = index % dims[axis];
    index = Math.floor(index / dims[axis]);
  }
  return `[${place.join()}]`;
}

/** How far an element may be from the wanted one; undefined if it must be the same. */
function allowance(type: string, want: ArrayLike<Element>, tolerance: Tolerance) {
  if (!type.includes('float')) return undefined;
  const { rtol = type === 'bfloat16' ? 2 ** -6 : 1e-3, atol = 1e-6, scaled = 0 } = tolerance;
  let largest = 0;
  for (let i = 0; i < want.length; i++) {
    if (Number.isFinite(want[i])) largest = Math.max(largest, Math.abs(want[i] as number));
  }
  return (wanted: number) => atol + rtol * Math.abs(wanted) + scaled * largest;
}

function compareTensors(got: TensorLike, want: TensorLike, tolerance: Tolerance) {
  const [ours, theirs] = [elementsOf(got), elementsOf(want)];
  const allowed = allowance(want.type, theirs, tolerance);
  let [count, worst, worstExcess] = [0, 0, 0];
  for (let i = 0; i < theirs.length; i++) {
    if (ours[i] === theirs[i] || Object.is(ours[i], theirs[i])) continue;
    let excess = Infinity;
    if (allowed && Number.isFinite(ours[i]) && Number.isFinite(theirs[i])) {
      excess = Math.abs(Number(ours[i]) - Number(theirs[i])) / allowed(Number(theirs[i]));
      if (excess <= 1) continue;
    }
    count++;
    if (excess > worstExcess) [worst, worstExcess] = [i, excess];
  }
  if (count === 0) return undefined;
  const [value, wanted] = [ours[worst], theirs[worst]];
  const distance = Math.abs(Number(value) - Number(wanted)).toPrecision(3);
  const margin =
    allowed && worstExcess < Infinity
      ? ` (off by ${distance}, where ${allowed(Number(wanted)).toPrecision(3)} is allowed)`
      : '';
  return (
    `${count} of ${theirs.length} elements differ; at ${coordinates(worst, want.dims)} ` +
    `got ${show(value)}, expected ${show(wanted)}${margin}`
  );
}

function compareMaps(
  got: Map<Element, Element>,
  want: Map<Element, Element>,
  tolerance: Tolerance,
) {
  const allowed = allowance('float', [...want.values()], tolerance);
  for (const [key, wanted] of want) {
    const value = got.get(key);
    if (value === undefined) return `the key ${show(key)} is missing`;
    const isClose =
      typeof value === 'number' &&
      Number.isFinite(wanted) &&
      Math.abs(value - Number(wanted)) <= (allowed?.(Number(wanted)) ?? 0);
    if (isClose || Object.is(value, wanted)) continue;
    return `at the key ${show(key)} got ${show(value)}, expected ${show(wanted)}`;
  }
  return undefined;
}

/** Says where `got` differs from `want` and by how much, or nothing if they agree. */
export function findDifference(
  got: PlainValue | undefined,
  want: PlainValue,
  tolerance: Tolerance = {},
): string | undefined {
  if (summarize(got) !== summarize(want))
    return `got ${summarize(got)}, expected ${summarize(want)}`;
  if (want === null) return undefined;
  if (want instanceof Map) return compareMaps(got as typeof want, want, tolerance);
  if (!Array.isArray(want)) return compareTensors(got as TensorLike, want, tolerance);
  for (const [index, item] of want.entries()) {
    const difference = findDifference((got as PlainValue[])[index], item, tolerance);
    if (difference) return `item ${index}: ${difference}`;
  }
  return undefined;
}
