import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

import type { Tensor, Value } from 'sanderling';
import { elementsOf } from '../formats/elements.js';
import { encodeNpy, fitsNpy } from '../formats/npy.js';
import { encodeTensor } from '../formats/onnx_values.js';
import { openModel, SESSION_OPTIONS, type Command } from './command.js';
import { INPUT_OPTION, readFeeds } from './feeds.js';
import { printJson, printTable, toJson } from './terminal.js';

const PREVIEW_ELEMENTS = 6;
const PREVIEW_LETTERS = 72;

function isTensor(value: Value): value is Tensor {
  return value !== null && 'dims' in value;
}

function toPlain(value: Value): unknown {
  if (isTensor(value)) {
    return { type: value.type, dims: value.dims, data: Array.from(elementsOf(value)) };
  }
  return value instanceof Map ? Object.fromEntries(value) : (value?.map(toPlain) ?? null);
}

function summaryOf(value: Value): [type: string, values: string] {
  if (!isTensor(value)) {
    const kind = value === null ? 'nothing' : Array.isArray(value) ? 'sequence' : 'map';
    return [kind, toJson(toPlain(value)).replace(/\s+/g, ' ').slice(0, PREVIEW_LETTERS)];
  }
  const elements = elementsOf(value);
  const shown = Array.from({ length: Math.min(value.size, PREVIEW_ELEMENTS) }, (_, index) => {
    const element = elements[index];
    const isFraction = typeof element === 'number' && !Number.isInteger(element);
    return isFraction ? Number(element.toPrecision(5)) : element;
  });
  const rest = value.size > shown.length ? ', ...' : '';
  return [`${value.type}[${value.dims.join()}]`, shown.join(', ') + rest];
}

/** A file is named by the output's position, since a name in a model may be any text. */
function save(folder: string, stem: string, name: string, value: Value, npy: boolean): string[] {
  if (Array.isArray(value)) {
    return value.flatMap((item, index) => save(folder, `${stem}_${index}`, name, item, npy));
  }
  if (value === null) return [];
  const write = (extension: string, contents: Uint8Array | string) => {
    const path = join(folder, `${stem}.${extension}`);
    writeFileSync(path, contents);
    return [path];
  };
  if (!isTensor(value)) return write('json', toJson(toPlain(value)));
  if (npy && fitsNpy(value.type)) return write('npy', encodeNpy(value));
  return write('pb', encodeTensor(value, name));
}

export const run: Command = {
  summary: 'Runs a model once, and prints or saves its outputs.',
  operand: 'MODEL',
  options: {
    input: INPUT_OPTION,
    output: { value: 'FOLDER', help: 'saves the outputs there, as output_0.npy and so on' },
    format: { value: 'FORMAT', help: 'npy (the default, where NumPy has the type) or pb' },
    ...SESSION_OPTIONS,
  },

  async run(args) {
    const npy = args.choice('format', ['npy', 'pb']) !== 'pb';
    const session = await openModel(args);
    const values = await session.run<Value>(readFeeds(args, session));
    const folder = args.last('output');
    if (folder) mkdirSync(folder, { recursive: true });
    const outputs = session.outputNames.map((name, index) => ({
      name,
      files: folder ? save(folder, `output_${index}`, name, values[name], npy) : undefined,
    }));
    if (args.has('json')) {
      const entries = outputs.map(({ name, files }) => [
        name,
        files ? { files } : toPlain(values[name]),
      ]);
      printJson({ outputs: Object.fromEntries(entries) });
    } else {
      const rows = outputs.map(({ name, files }) => {
        const [type, preview] = summaryOf(values[name]);
        return [name, type, files?.join(', ') ?? preview];
      });
      printTable(['Output', 'Type', folder ? 'Saved as' : 'Values'], rows);
    }
    return true;
  },
};
