/** Protobuf's wire format: as much as it takes to read ONNX's values, and to write its messages. */

const VARINT = 0;
const FIXED64 = 1;
const DELIMITED = 2;
const FIXED32 = 5;

// Up to here, copying a message costs less than carrying its pieces.
const JOINED_BYTES = 4096;

class Cursor {
  #position = 0;

  constructor(private readonly bytes: Uint8Array) {}

  get done(): boolean {
    return this.#position >= this.bytes.length;
  }

  take(length: number): Uint8Array {
    if (length > this.bytes.length - this.#position) throw new Error('the file is cut short');
    return this.bytes.subarray(this.#position, (this.#position += length));
  }

  /** The bytes of the next varint. */
  takeVarint(): Uint8Array {
    let length = 1;
    while (length < 10 && this.bytes[this.#position + length - 1] >= 0x80) length++;
    return this.take(length);
  }

  varint(): bigint {
    return this.takeVarint().reduceRight((sum, byte) => (sum << 7n) | BigInt(byte & 0x7f), 0n);
  }
}

function lengthOf(parts: Pieces): number {
  return parts.reduce((length, part) => length + part.length, 0);
}

export function concatenate(parts: Pieces): Uint8Array<ArrayBuffer> {
  const whole = new Uint8Array(lengthOf(parts));
  let position = 0;
  for (const part of parts) {
    whole.set(part, position);
    position += part.length;
  }
  return whole;
}

/** A parsed message. Repeated numbers read the same whether they were packed or not. */
export class Message {
  readonly #fields = new Map<number, Uint8Array[]>();

  constructor(bytes: Uint8Array) {
    for (const cursor = new Cursor(bytes); !cursor.done;) {
      const tag = Number(cursor.varint());
      const payloads = this.all(tag >>> 3);
      this.#fields.set(tag >>> 3, payloads);
      const wireType = tag & 7;
      if (wireType === VARINT) payloads.push(cursor.takeVarint());
      else if (wireType === DELIMITED) payloads.push(cursor.take(Number(cursor.varint())));
      else if (wireType === FIXED32) payloads.push(cursor.take(4));
      else if (wireType === FIXED64) payloads.push(cursor.take(8));
      else throw new Error('the file is not in the Protobuf format');
    }
  }

  all(field: number): Uint8Array[] {
    return this.#fields.get(field) ?? [];
  }

  texts(field: number): string[] {
    const decoder = new TextDecoder('utf-8', { ignoreBOM: true });
    return this.all(field).map((bytes) => decoder.decode(bytes));
  }

  integers(field: number): bigint[] {
    const integers = [];
    const cursor = new Cursor(concatenate(this.all(field)));
    while (!cursor.done) integers.push(BigInt.asIntN(64, cursor.varint()));
    return integers;
  }
}

/** The bytes of a message, in pieces, so that large ones among them are never copied. */
export type Pieces = readonly Uint8Array[];

/** A field's number and value: an integer, or a text, bytes or a message. Undefined is left out. */
export type Field = readonly [number, number | bigint | string | Uint8Array | Pieces | undefined];

function encodeVarint(value: number | bigint): Uint8Array {
  const bytes = [];
  let rest = BigInt.asUintN(64, BigInt(value));
  for (; rest >= 0x80n; rest >>= 7n) bytes.push(Number(rest & 0x7fn) | 0x80);
  return Uint8Array.of(...bytes, Number(rest));
}

function encodeField([field, value]: Field): Pieces {
  if (value === undefined) return [];
  if (typeof value === 'number' || typeof value === 'bigint') {
    return [encodeVarint((field << 3) | VARINT), encodeVarint(value)];
  }
  const pieces = [typeof value === 'string' ? new TextEncoder().encode(value) : value].flat();
  return [encodeVarint((field << 3) | DELIMITED), encodeVarint(lengthOf(pieces)), ...pieces];
}

export function encodePieces(fields: readonly Field[]): Pieces {
  const pieces = fields.flatMap(encodeField);
  return lengthOf(pieces) > JOINED_BYTES ? pieces : [concatenate(pieces)];
}

export function encodeMessage(fields: readonly Field[]): Uint8Array<ArrayBuffer> {
  return concatenate(encodePieces(fields));
}

/** A message whose one field is the float with these four bytes. */
export function encodeFloat(field: number, bytes: Uint8Array): Pieces {
  return [encodeVarint((field << 3) | FIXED32), bytes];
}

export function repeated(field: number, values: readonly Field[1][]): Field[] {
  return values.map((value) => [field, value]);
}
