/**
 * Turns onnxruntime's `.ort` format back into ONNX. Each function here writes the message of
 * onnx.proto that it is named for, by field number, from the matching table of ort.fbs. What the
 * file records of kernels and of optimisations that are still to be made is left out.
 */

import { SanderlingError } from '../errors.js';
import { reasonOf } from '../messages.js';
import { Table } from './flatbuffer_table.js';
import { encodeFloat, encodePieces, repeated, type Field, type Pieces } from './protobuf.js';

// The versions up to this one differ only in what they add, and in how they name kernels.
const LATEST_VERSION = 6;

// The places of the fields that are read, for each table of ort.fbs.
const SESSION = { version: 0, model: 1 };
const MODEL = {
  ...{ irVersion: 0, opsets: 1, producer: 2, producerVersion: 3, domain: 4, version: 5 },
  ...{ description: 6, graph: 7, properties: 9 },
};
const OPSET = { domain: 0, version: 1 };
const PROPERTY = { key: 0, value: 1 };
const GRAPH = { initializers: 0, values: 1, nodes: 2, inputs: 5, outputs: 6, sparse: 7 };
const NODE = { name: 0, domain: 2, operator: 5, inputs: 8, outputs: 9, attributes: 10 };
const ATTRIBUTE = { name: 0, type: 2, f: 3, i: 4, s: 5, t: 6, g: 7, floats: 8, ints: 9 };
const ATTRIBUTE_LISTS = { strings: 10, tensors: 11 };
const TENSOR = { name: 0, dims: 2, type: 3, raw: 4, strings: 5 };
const SPARSE_TENSOR = { values: 0, indices: 1, dims: 2 };
const VALUE = { name: 0, type: 2 };
const TYPE = { kind: 1, value: 2 };
const TENSOR_TYPE = { elements: 0, shape: 1 };
const MAP_TYPE = { keys: 0, values: 1 };
const SIZE = { kind: 0, value: 1, name: 2 };

const TYPE_KINDS = { tensor: 1, sequence: 2, map: 3 };
const SIZE_KINDS = { value: 1, name: 2 };
// ONNX's numbers for the attributes whose value the file leaves out if it is 0.
const ATTRIBUTE_TYPES = { float: 1, int: 2 };

type Writer = (table: Table) => Pieces;

function nested(table: Table, field: number, write: Writer): Pieces | undefined {
  const inner = table.table(field);
  return inner && write(inner);
}

function dimension(table: Table): Pieces {
  const size = table.table(0);
  const kind = size?.int8(SIZE.kind);
  return encodePieces([
    [1, kind === SIZE_KINDS.value ? size?.int64(SIZE.value) : undefined],
    [2, kind === SIZE_KINDS.name ? size?.bytes(SIZE.name) : undefined],
  ]);
}

function tensorType(table: Table): Pieces {
  const shape: Writer = (sizes) => encodePieces(repeated(1, sizes.tables(0).map(dimension)));
  return encodePieces([
    [1, table.int32(TENSOR_TYPE.elements)],
    [2, nested(table, TENSOR_TYPE.shape, shape)],
  ]);
}

function sequenceType(table: Table): Pieces {
  return encodePieces([[1, nested(table, 0, type)]]);
}

function mapType(table: Table): Pieces {
  return encodePieces([
    [1, table.int32(MAP_TYPE.keys)],
    [2, nested(table, MAP_TYPE.values, type)],
  ]);
}

function type(table: Table): Pieces {
  const variant = (kind: number, write: Writer) =>
    table.int8(TYPE.kind) === kind ? nested(table, TYPE.value, write) : undefined;
  return encodePieces([
    [1, variant(TYPE_KINDS.tensor, tensorType)],
    [4, variant(TYPE_KINDS.sequence, sequenceType)],
    [5, variant(TYPE_KINDS.map, mapType)],
  ]);
}

function tensor(table: Table): Pieces {
  return encodePieces([
    ...repeated(1, table.int64s(TENSOR.dims)),
    [2, table.int32(TENSOR.type)],
    ...repeated(6, table.strings(TENSOR.strings)),
    [8, table.bytes(TENSOR.name)],
    [9, table.bytes(TENSOR.raw)],
  ]);
}

function sparseTensor(table: Table): Pieces {
  return encodePieces([
    [1, nested(table, SPARSE_TENSOR.values, tensor)],
    [2, nested(table, SPARSE_TENSOR.indices, tensor)],
    ...repeated(3, table.int64s(SPARSE_TENSOR.dims)),
  ]);
}

function attribute(table: Table): Pieces {
  const kind = table.int32(ATTRIBUTE.type);
  const fields = encodePieces([
    [1, table.bytes(ATTRIBUTE.name)],
    [3, kind === ATTRIBUTE_TYPES.int ? table.int64(ATTRIBUTE.i) : undefined],
    [4, table.bytes(ATTRIBUTE.s)],
    [5, nested(table, ATTRIBUTE.t, tensor)],
    [6, nested(table, ATTRIBUTE.g, graph)],
    [7, table.bytes(ATTRIBUTE.floats, 4)],
    ...repeated(8, table.int64s(ATTRIBUTE.ints)),
    ...repeated(9, table.strings(ATTRIBUTE_LISTS.strings)),
    ...repeated(10, table.tables(ATTRIBUTE_LISTS.tensors).map(tensor)),
    [20, kind],
  ]);
  if (kind !== ATTRIBUTE_TYPES.float) return fields;
  return [...fields, ...encodeFloat(2, table.scalar(ATTRIBUTE.f, 4))];
}

function node(table: Table): Pieces {
  return encodePieces([
    ...repeated(1, table.strings(NODE.inputs)),
    ...repeated(2, table.strings(NODE.outputs)),
    [3, table.bytes(NODE.name)],
    [4, table.bytes(NODE.operator)],
    ...repeated(5, table.tables(NODE.attributes).map(attribute)),
    [7, table.bytes(NODE.domain)],
  ]);
}

function graph(table: Table): Pieces {
  const values = new Map(table.tables(GRAPH.values).map((v) => [textOf(v.bytes(VALUE.name)), v]));
  const valueInfo = (name: Uint8Array) => {
    const value = values.get(textOf(name));
    return encodePieces([
      [1, name],
      [2, value && nested(value, VALUE.type, type)],
    ]);
  };
  return encodePieces([
    ...repeated(1, table.tables(GRAPH.nodes).map(node)),
    ...repeated(5, table.tables(GRAPH.initializers).map(tensor)),
    ...repeated(11, table.strings(GRAPH.inputs).map(valueInfo)),
    ...repeated(12, table.strings(GRAPH.outputs).map(valueInfo)),
    ...repeated(15, table.tables(GRAPH.sparse).map(sparseTensor)),
  ]);
}

function model(table: Table): Pieces {
  const pair = (key: Field[1], value: Field[1]) =>
    encodePieces([
      [1, key],
      [2, value],
    ]);
  const opset: Writer = (entry) => pair(entry.bytes(OPSET.domain), entry.int64(OPSET.version));
  const property: Writer = (entry) => pair(entry.bytes(PROPERTY.key), entry.bytes(PROPERTY.value));
  return encodePieces([
    [1, table.int64(MODEL.irVersion)],
    [2, table.bytes(MODEL.producer)],
    [3, table.bytes(MODEL.producerVersion)],
    [4, table.bytes(MODEL.domain)],
    [5, table.int64(MODEL.version)],
    [6, table.bytes(MODEL.description)],
    [7, nested(table, MODEL.graph, graph)],
    ...repeated(8, table.tables(MODEL.opsets).map(opset)),
    ...repeated(14, table.tables(MODEL.properties).map(property)),
  ]);
}

const decoder = new TextDecoder('utf-8', { ignoreBOM: true });

function textOf(bytes: Uint8Array | undefined): string {
  return decoder.decode(bytes);
}

/** The ModelProto of an `.ort` file. Its large pieces are views of `file`. */
export function convertOrtModel(file: Uint8Array): Pieces {
  try {
    const session = Table.root(file);
    const version = Number.parseInt(textOf(session.bytes(SESSION.version)));
    if (version > LATEST_VERSION) {
      throw new SanderlingError(
        'UNSUPPORTED',
        `the .ort file is of version ${version}, but the latest supported is ${LATEST_VERSION}: ` +
          'use the .onnx file that it was made from',
      );
    }
    const contents = session.table(SESSION.model);
    if (!contents?.has(MODEL.graph)) throw new Error('it holds no graph');
    return model(contents);
  } catch (cause) {
    if (cause instanceof SanderlingError) throw cause;
    const message = `the .ort file is damaged or cut short: ${reasonOf(cause)}`;
    throw new SanderlingError('NOT_A_MODEL', message, { cause });
  }
}
