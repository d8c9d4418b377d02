/** Reads the tables of a FlatBuffer that may be damaged. The library itself checks no bounds. */

import { ByteBuffer, SIZEOF_INT, SIZEOF_SHORT } from 'flatbuffers';

// Tables are read by recursion. A subgraph takes three levels, so the core's limit comes first.
const MAX_DEPTH = 400;

class CheckedBuffer extends ByteBuffer {
  /** Offsets may share their targets, so that a small file could unfold without end. */
  #visitsLeft = this.capacity();

  override readUint16(offset: number): number {
    this.require(offset, SIZEOF_SHORT);
    return super.readUint16(offset);
  }

  override readInt32(offset: number): number {
    this.require(offset, SIZEOF_INT);
    return super.readInt32(offset);
  }

  require(offset: number, length: number): void {
    if (offset >= 0 && length >= 0 && offset + length <= this.capacity()) return;
    throw new Error(`it refers to data outside its ${this.capacity()} bytes`);
  }

  visit(count: number, depth: number): void {
    this.#visitsLeft -= count;
    if (this.#visitsLeft < 0 || depth > MAX_DEPTH) throw new Error('its tables nest without end');
  }
}

/** A field is known by its place in the schema. An absent one reads as 0, empty or undefined. */
export class Table {
  private constructor(
    private readonly buffer: CheckedBuffer,
    private readonly position: number,
    private readonly depth: number,
  ) {
    buffer.visit(1, depth);
  }

  static root(bytes: Uint8Array): Table {
    const buffer = new CheckedBuffer(bytes);
    return new Table(buffer, buffer.__indirect(0), 0);
  }

  has(field: number): boolean {
    return this.#find(field) !== undefined;
  }

  /** The bytes of a scalar. */
  scalar(field: number, width: number): Uint8Array {
    const place = this.#find(field);
    return place === undefined ? new Uint8Array(width) : this.#slice(place, width);
  }

  int8(field: number): number {
    return this.scalar(field, 1)[0];
  }

  int32(field: number): number {
    return this.#read(field, (place) => this.buffer.readInt32(place)) ?? 0;
  }

  int64(field: number): bigint {
    return this.#read(field, (place) => this.buffer.readInt64(place)) ?? 0n;
  }

  /** A string, which need not be UTF-8, or a vector of scalars that have this `width`. */
  bytes(field: number, width = 1): Uint8Array | undefined {
    return this.#read(field, (place) => this.#bytesAt(place, width));
  }

  table(field: number): Table | undefined {
    return this.#read(field, (place) => this.#tableAt(place));
  }

  int64s(field: number): bigint[] {
    return this.#items(field, 8, (place) => this.buffer.readInt64(place));
  }

  strings(field: number): Uint8Array[] {
    return this.#items(field, SIZEOF_INT, (place) => this.#bytesAt(place, 1));
  }

  tables(field: number): Table[] {
    return this.#items(field, SIZEOF_INT, (place) => this.#tableAt(place));
  }

  #find(field: number): number | undefined {
    // A table of offsets begins with its own size and that of the table.
    const offset = this.buffer.__offset(this.position, (2 + field) * SIZEOF_SHORT);
    return offset === 0 ? undefined : this.position + offset;
  }

  #read<T>(field: number, read: (place: number) => T): T | undefined {
    const place = this.#find(field);
    return place === undefined ? undefined : read(place);
  }

  #items<T>(field: number, width: number, read: (place: number) => T): T[] {
    const place = this.#find(field);
    if (place === undefined) return [];
    const [start, length] = [this.buffer.__vector(place), this.buffer.__vector_len(place)];
    this.buffer.require(start, length * width);
    this.buffer.visit(length, this.depth);
    return Array.from({ length }, (_, index) => read(start + index * width));
  }

  #slice(start: number, length: number): Uint8Array {
    this.buffer.require(start, length);
    return this.buffer.bytes().subarray(start, start + length);
  }

  #bytesAt(place: number, width: number): Uint8Array {
    return this.#slice(this.buffer.__vector(place), this.buffer.__vector_len(place) * width);
  }

  #tableAt(place: number): Table {
    return new Table(this.buffer, this.buffer.__indirect(place), this.depth + 1);
  }
}
