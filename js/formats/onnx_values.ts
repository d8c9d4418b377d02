/** ONNX's `.pb` files: a TensorProto, SequenceProto, MapProto or OptionalProto. */

import { arrayLength, bytesOf, countOf, LAYOUTS, TYPE_OF_CODE } from '../element_types.js';
import type { ElementType, TensorData, TensorLike } from '../element_types.js';
import { concatenate, encodeMessage, Message, repeated } from './protobuf.js';

type Scalar = string | number | bigint;

export type PlainValue = TensorLike | PlainValue[] | Map<Scalar, Scalar> | null;

/** Which message a file holds, which the file itself does not say. */
export type MessageKind = 'tensor' | 'sequence' | 'map' | 'optional';

const TENSOR = { dims: 1, type: 2, floats: 4, int32s: 5, strings: 6, int64s: 7, name: 8, raw: 9 };
const WIDE_FIELDS = { float64: 10, uint64: 11 };
const MAP = { integerKeys: 3, stringKeys: 4, values: 5 };
/** The fields in which a sequence or an optional holds each kind of item. */
const ITEMS = { tensor: 3, sequence: 5, map: 6, optional: 7 };
const CONTAINER_NAME = 1;

/** Unlike narrower ones, elements of six bits are listed one by one. */
function packSixes(fields: readonly number[]): Uint8Array {
  const bytes = new Uint8Array(Math.ceil((fields.length * 6) / 8));
  fields.forEach((field, index) => {
    const first = Math.floor((index * 6) / 8);
    const pair = (field & 0b111111) << ((index * 6) % 8);
    bytes[first] |= pair;
    if (pair > 0xff) bytes[first + 1] |= pair >> 8;
  });
  return bytes;
}

function decodeData(message: Message, type: ElementType): TensorData {
  if (type === 'string') return message.texts(TENSOR.strings);
  const { array, bits } = LAYOUTS[type];
  const floats = type === 'float32' ? TENSOR.floats : type === 'float64' ? WIDE_FIELDS.float64 : -1;
  const bytes = concatenate([...message.all(TENSOR.raw), ...message.all(floats)]);
  if (bytes.length % array.BYTES_PER_ELEMENT !== 0) throw new Error('the data is cut short');
  if (bytes.length > 0) return new array(bytes.buffer);
  const fields = [TENSOR.int32s, TENSOR.int64s, WIDE_FIELDS.uint64];
  const integers = fields.flatMap((field) => message.integers(field));
  if (bits === 6) return packSixes(integers.map(Number));
  return array.from(integers, (bits === 64 && floats < 0 ? BigInt : Number) as never);
}

function decodeTensor(message: Message): TensorLike {
  const code = Number(message.integers(TENSOR.type)[0] ?? 0);
  const type = TYPE_OF_CODE[code];
  if (!type) throw new Error(`it holds no tensor of a supported type (its type number is ${code})`);
  const dims = message.integers(TENSOR.dims).map(Number);
  const data = decodeData(message, type);
  if (dims.some((size) => size < 0) || data.length !== arrayLength(type, countOf(dims))) {
    throw new Error(`its ${data.length} values do not fit its dims [${dims.join()}]`);
  }
  return { type, dims, data };
}

function decodeItems(message: Message): PlainValue[] {
  return Object.entries(ITEMS).flatMap(([kind, field]) =>
    message.all(field).map((bytes) => decodeValue(bytes, kind as MessageKind)),
  );
}

function decodeMap(message: Message): Map<Scalar, Scalar> {
  const keys = [...message.integers(MAP.integerKeys), ...message.texts(MAP.stringKeys)];
  const values = decodeItems(new Message(concatenate(message.all(MAP.values)))) as TensorLike[];
  if (values.length !== keys.length) throw new Error('its keys and values differ in number');
  return new Map(keys.map((key, index) => [key, values[index].data[0]]));
}

export function decodeValue(bytes: Uint8Array, kind: 'tensor'): TensorLike;
export function decodeValue(bytes: Uint8Array, kind: MessageKind): PlainValue;
export function decodeValue(bytes: Uint8Array, kind: MessageKind): PlainValue {
  const message = new Message(bytes);
  if (kind === 'tensor') return decodeTensor(message);
  if (kind === 'map') return decodeMap(message);
  const items = decodeItems(message);
  return kind === 'sequence' ? items : (items[0] ?? null);
}

/** The name in a file of that `kind`; empty if it has none. */
export function decodeName(bytes: Uint8Array, kind: MessageKind): string {
  return new Message(bytes).texts(kind === 'tensor' ? TENSOR.name : CONTAINER_NAME)[0] ?? '';
}

export function encodeTensor({ type, dims, data }: TensorLike, name?: string): Uint8Array {
  return encodeMessage([
    ...repeated(TENSOR.dims, dims),
    [TENSOR.type, LAYOUTS[type].code],
    [TENSOR.name, name],
    ...(Array.isArray(data)
      ? repeated(TENSOR.strings, data)
      : repeated(TENSOR.raw, [bytesOf(data)])),
  ]);
}
