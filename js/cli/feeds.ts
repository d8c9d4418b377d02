/** The inputs of `run` and `bench`: from files, or made up. */

import { readFileSync } from 'node:fs';

import type { InferenceSession, ValueMetadata } from 'sanderling';
import { arrayLength, countOf, LAYOUTS, type TensorLike } from '../element_types.js';
import { decodeNpy } from '../formats/npy.js';
import { decodeValue, type PlainValue } from '../formats/onnx_values.js';
import { quote, quoteAll, reasonOf } from '../messages.js';
import { messageKind } from '../testing/test_case.js';
import { UsageError, type Arguments, type Option } from './command.js';

export const INPUT_OPTION: Option = {
  value: '[NAME=]FILE',
  help: 'an input, as .npy or .pb; without names they go in order',
};

function readFile(path: string, input: ValueMetadata): PlainValue {
  try {
    const bytes = readFileSync(path);
    return path.endsWith('.npy') ? decodeNpy(bytes) : decodeValue(bytes, messageKind(input));
  } catch (cause) {
    throw new Error(`Could not read ${path}: ${reasonOf(cause)}.`, { cause });
  }
}

export function readFeeds(args: Arguments, session: InferenceSession): Record<string, PlainValue> {
  const inputs = [...session.inputMetadata, ...session.metadata.overridableInputs];
  const feeds = args.all('input').map((text, position) => {
    const named = inputs.find(({ name }) => text.startsWith(`${name}=`));
    const input = named ?? (text.includes('=') ? undefined : inputs[position]);
    if (!input) {
      const names = quoteAll(session.inputNames);
      throw new UsageError(`the model has no input for ${quote(text)}; it has ${names}`);
    }
    return [input.name, readFile(named ? text.slice(named.name.length + 1) : text, input)] as const;
  });
  return Object.fromEntries(feeds);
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
