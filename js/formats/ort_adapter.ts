/** Reads onnxruntime's `.onnx_adapter` format, a FlatBuffer of named tensors. */

import { arrayLength, countOf, LAYOUTS, TYPE_OF_CODE, type TensorLike } from '../element_types.js';
import { SanderlingError } from '../errors.js';
import { quote, reasonOf } from '../messages.js';
import { Table } from './flatbuffer_table.js';

const IDENTIFIER = 'TORT';
const VERSION = 1;

// The places of the fields that are read, for each table of adapter_schema.fbs.
const ADAPTER = { version: 0, parameters: 3 };
const PARAMETER = { name: 0, dims: 1, type: 2, raw: 3 };

const decoder = new TextDecoder();

function parameter(table: Table): [string, TensorLike] {
  const name = decoder.decode(table.bytes(PARAMETER.name));
  const type = TYPE_OF_CODE[table.int32(PARAMETER.type)];
  if (!type || type === 'string') throw new Error(`${quote(name)} is not a tensor of numbers`);
  const dims = table.int64s(PARAMETER.dims).map(Number);
  const raw = table.bytes(PARAMETER.raw) ?? new Uint8Array();
  const { array } = LAYOUTS[type];
  if (raw.length !== arrayLength(type, countOf(dims)) * array.BYTES_PER_ELEMENT) {
    throw new Error(`${quote(name)} is ${type}[${dims.join()}], but has ${raw.length} bytes`);
  }
  return [name, { type, dims, data: new array(raw.slice().buffer) }];
}

export function readAdapter(file: Uint8Array): [name: string, tensor: TensorLike][] {
  try {
    const identifier = decoder.decode(file.subarray(4, 8));
    if (identifier !== IDENTIFIER) throw new Error('it is not an .onnx_adapter file');
    const adapter = Table.root(file);
    const version = adapter.int32(ADAPTER.version);
    if (version === VERSION) return adapter.tables(ADAPTER.parameters).map(parameter);
    const message = `the adapter's format is of version ${version}, and only ${VERSION} is supported`;
    throw new SanderlingError('UNSUPPORTED', message);
  } catch (cause) {
    if (cause instanceof SanderlingError) throw cause;
    const message = `the adapter cannot be read: ${reasonOf(cause)}`;
    throw new SanderlingError('NOT_A_MODEL', message, { cause });
  }
}
