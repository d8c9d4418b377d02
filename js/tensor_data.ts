/** Checks and converts the parts of a tensor. */

import { arrayLength, countOf, ELEMENT_TYPES, isElementType, LAYOUTS } from './element_types.js';
import type { ArrayClass, ElementType, NumericData, TensorData } from './element_types.js';
import { SanderlingError } from './errors.js';
import { describe, invalidInput, quote, reasonOf } from './messages.js';
import { MAX_SIZE } from './options.js';

function float16Array(): ArrayClass | undefined {
  return (globalThis as { Float16Array?: ArrayClass }).Float16Array;
}

function reinterpret(data: ArrayBufferView, array: ArrayClass): NumericData {
  if (data.byteLength === 0) return new array(0);
  return new array(data.buffer, data.byteOffset, data.byteLength / array.BYTES_PER_ELEMENT);
}

/** The name of a typed array's class, which unlike `instanceof` holds across realms. */
function classOf(data: unknown): string | undefined {
  const name = (data as Partial<Uint8Array> | undefined)?.[Symbol.toStringTag] as
    string | undefined;
  // A polyfill's Float16Array is no view, but has the buffer of one.
  return ArrayBuffer.isView(data) || name === 'Float16Array' ? name : undefined;
}

const OTHER_CLASSES: Partial<Record<string, ElementType>> = {
  Float16Array: 'float16',
  Uint8ClampedArray: 'uint8',
};

/** The type that `data` has when none is given. */
export function typeOfData(data: unknown): ElementType {
  const name = classOf(data);
  const first: unknown = Array.isArray(data) ? data[0] : undefined;
  if (typeof first === 'string') return 'string';
  if (typeof first === 'boolean') return 'bool';
  const type =
    name && (OTHER_CLASSES[name] ?? ELEMENT_TYPES.find((t) => LAYOUTS[t].array.name === name));
  if (type) return type;
  throw invalidInput(`the type of a tensor does not follow from ${describe(data)}: give it first`);
}

function fromList(type: ElementType, list: readonly unknown[], subject: string): TensorData {
  if (type === 'string') {
    const other = list.findIndex((item) => typeof item !== 'string');
    if (other < 0) return list as string[];
    throw invalidInput(`${subject} has type string, but holds ${describe(list[other])}`);
  }
  const { array, bits } = LAYOUTS[type];
  const holdsBits = bits < 32 && type.includes('float');
  const target = type === 'float16' ? float16Array() : holdsBits || bits < 8 ? undefined : array;
  if (!target) {
    throw invalidInput(`${subject} has type ${type}, so its data must be a ${array.name} of bits`);
  }
  try {
    const other = list.findIndex((item) => !/^(number|bigint|boolean)$/.test(typeof item));
    if (other >= 0) throw new TypeError(`item ${other} is ${describe(list[other])}`);
    const convert = type.endsWith('int64') ? BigInt : Number;
    return reinterpret(target.from(list, convert as never), array);
  } catch (error) {
    throw invalidInput(`${subject} holds something other than ${type} (${reasonOf(error)})`);
  }
}

/** `data` in the array that the engine uses for `type`, without a copy if it is typed. */
export function toEngineData(type: unknown, data: unknown, subject: string): TensorData {
  if (!isElementType(type)) {
    const code = String(type).startsWith('complex') ? 'UNSUPPORTED' : 'INVALID_INPUT';
    throw new SanderlingError(code, `${subject} has the unsupported type ${quote(String(type))}`);
  }
  if (Array.isArray(data)) return fromList(type, data, subject);
  const { array } = LAYOUTS[type];
  const name = classOf(data);
  if (name === array.name) return data as TensorData;
  const isAlike =
    name && (OTHER_CLASSES[name] === type || (type === 'int4' && name === 'Int8Array'));
  if (isAlike) return reinterpret(data as ArrayBufferView, array);
  throw invalidInput(
    `${subject} has type ${type}, so its data must be ${describe(new array(0))}, ` +
      `not ${describe(data)}`,
  );
}

/** The engine's `data` in the array that a Tensor has. */
export function toUserData(type: ElementType, data: TensorData): TensorData {
  const array = type === 'float16' && float16Array();
  return array ? reinterpret(data as Uint16Array, array) : data;
}

function isSize(size: unknown): boolean {
  return Number.isSafeInteger(size) && (size as number) >= 0;
}

export function checkSizes(dims: readonly number[], subject: string): void {
  if (!Array.isArray(dims) || !dims.every(isSize)) {
    const given = Array.isArray(dims) ? `[${dims.join()}]` : describe(dims);
    throw invalidInput(`${subject} has the dims ${given}, which must be an array of whole numbers`);
  }
  if (dims.some((size) => size > MAX_SIZE)) {
    const message = `${subject} has the dims [${dims.join()}], and the limit is ${MAX_SIZE}`;
    throw new SanderlingError('LIMIT_EXCEEDED', message);
  }
}

export function checkDims(
  type: ElementType,
  data: TensorData,
  dims: readonly number[],
  subject: string,
): void {
  checkSizes(dims, subject);
  const length = arrayLength(type, countOf(dims));
  if (data.length === length) return;
  const detached = ArrayBuffer.isView(data) && data.buffer.byteLength === 0;
  throw invalidInput(
    `${subject} has the dims [${dims.join()}], which need ${length} values, but its data ` +
      (detached ? 'is empty: was its buffer detached by a transfer?' : `has ${data.length}`),
  );
}
