/** The inputs of `run` and `bench`: from files, or made up. */

import { existsSync, readFileSync } from 'node:fs';

import type { InferenceSession, ValueMetadata } from 'sanderling';
import { arrayLength, countOf, LAYOUTS, type TensorLike } from '../element_types.js';
import { decodeNpy, isNpy } from '../formats/npy.js';
import { decodeValue, type PlainValue } from '../formats/onnx_values.js';
import { quote, quoteAll, reasonOf } from '../messages.js';
import { messageKind } from '../testing/test_case.js';
import { UsageError, type Arguments, type Option } from './command.js';
import { convert, isConvertible } from './conversion.js';
import { isNpz, openNpz } from './npz.js';
import { note } from './terminal.js';

export const INPUT_OPTION: Option = {
  value: '[NAME=]FILE',
  help: 'an input, as .npy, .npz or .pb; without names they go in order',
};

type Feed = readonly [input: ValueMetadata, value: PlainValue];

function fromNumpy(array: TensorLike, input: ValueMetadata): Feed {
  if (!input.isTensor || !isConvertible(array.type, input.type)) return [input, array];
  const converted = convert(array, input.type);
  note(`The input ${quote(input.name)} was converted from ${array.type} to ${input.type}.`);
  return [input, converted];
}

/** An archive feeds the inputs that its arrays are named for, and else the `open` ones in order. */
function readArchive(bytes: Buffer, open: readonly ValueMetadata[]): Feed[] {
  const arrays = openNpz(bytes);
  const named = open.flatMap((input) => {
    const read = arrays.get(input.name);
    return read ? [fromNumpy(read(), input)] : [];
  });
  if (named.length > 0) return named;
  const names = [...arrays.keys()];
  const isUnnamed = names.length === 1 || names.every((name) => /^arr_\d+$/.test(name));
  if (!isUnnamed || names.length === 0 || names.length > open.length) {
    const wanted = quoteAll(open.map(({ name }) => name));
    throw new Error(`it has the arrays ${quoteAll(names)}, and none is named as one of ${wanted}`);
  }
  return [...arrays.values()].map((read, index) => fromNumpy(read(), open[index]));
}

/** `open` are the inputs that the file may feed. */
function readFile(path: string, open: readonly ValueMetadata[]): Feed[] {
  try {
    const bytes = readFileSync(path);
    if (isNpz(bytes)) return readArchive(bytes, open);
    if (isNpy(bytes) || path.endsWith('.npy')) return [fromNumpy(decodeNpy(bytes), open[0])];
    return [[open[0], decodeValue(bytes, messageKind(open[0]))]];
  } catch (cause) {
    throw new Error(`Could not read ${path}: ${reasonOf(cause)}.`, { cause });
  }
}

export function readFeeds(args: Arguments, session: InferenceSession): Record<string, PlainValue> {
  const inputs = [...session.inputMetadata, ...session.metadata.overridableInputs];
  const feeds: Feed[] = [];
  for (const text of args.all('input')) {
    const named = inputs.find(({ name }) => text.startsWith(`${name}=`));
    const open = named ? [named] : inputs.slice(feeds.length);
    if (open.length === 0 || (!named && text.includes('=') && !existsSync(text))) {
      const names = quoteAll(session.inputNames);
      throw new UsageError(`the model has no input for ${quote(text)}; it has ${names}`);
    }
    feeds.push(...readFile(named ? text.slice(named.name.length + 1) : text, open));
  }
  return Object.fromEntries(feeds.map(([{ name }, value]) => [name, value]));
}

/** Floats are spread over [0, 1). Other elements are 1, which suits most indices and masks. */
export function inventTensor({ name, isTensor, type, shape }: ValueMetadata): TensorLike {
  if (!isTensor) throw new UsageError(`the input ${quote(name)} is no tensor: give it by --input`);
  const dims = shape.map((size) => (typeof size === 'number' ? size : 1));
  const length = arrayLength(type, countOf(dims));
  if (type === 'string') return { type, dims, data: new Array<string>(length).fill('') };
  const GOLDEN_RATIO = 0.6180339887;
  const element = (_: never, index = 0) =>
    /^float(32|64)$/.test(type) ? (index * GOLDEN_RATIO) % 1 : type.endsWith('int64') ? 1n : 1;
  return { type, dims, data: LAYOUTS[type].array.from({ length }, element as never) };
}
