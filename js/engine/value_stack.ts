import { countOf, LAYOUTS, TYPE_OF_CODE } from '../element_types.js';
import type { ArrayClass, NumericData, Typed } from '../element_types.js';
import { SanderlingError } from '../errors.js';
import type { KeptHandle, SessionHandle } from './binding.js';
import type { Instance } from './instance.js';
import { Kind } from './protocol.js';
import type { WireKept, WireTensor, WireValue } from './protocol.js';

// The words of the Header in wasm/value_binding.cc.
const KIND = 0;
const TYPE = 1;
const ADDRESS = 2;
const LENGTH = 3;
const RANK = 4;
const SIZES = 5;
const MAX_RANK = 12;

/** Moves values onto and off the binding's stack, and holds those that stay in the engine. */
export class ValueStack {
  readonly #instance: Instance;
  readonly #headerAddress: number;
  readonly #kept = new Map<number, KeptHandle>();
  readonly #encoder = new TextEncoder();
  readonly #decoder = new TextDecoder('utf-8', { ignoreBOM: true });
  #headerView: Uint32Array = new Uint32Array();
  #lastId = 0;

  constructor(instance: Instance) {
    this.#instance = instance;
    this.#headerAddress = instance.binding.headerAddress();
  }

  push(value: WireValue, session: SessionHandle): void {
    const instance = this.#instance;
    const { binding } = instance;
    switch (value?.kind) {
      case 'tensor':
        return this.#pushTensor(value, session);
      case 'kept':
        return this.pushKept(value.id);
      case 'sequence':
        for (const item of value.items) this.push(item, session);
        return instance.checked(binding.gatherSequence(value.type, value.items.length));
      case 'map':
        this.#pushTensor(value.keys, session);
        this.#pushTensor(value.values, session);
        return instance.checked(binding.gatherMap());
      case undefined:
        return instance.checked(binding.pushNone());
    }
  }

  pushKept(id: number): void {
    const handle = this.#kept.get(id);
    if (!handle) throw new SanderlingError('RELEASED', 'the tensor has been disposed');
    this.#instance.checked(this.#instance.binding.pushKept(handle));
  }

  /** Pops a value and copies it out of the engine. */
  pop(): WireValue {
    const header = this.#open();
    switch (header[KIND]) {
      case Kind.tensor:
        return this.#readTensor(header);
      case Kind.sequence: {
        const type = header[TYPE];
        const items = Array.from({ length: header[LENGTH] }, () => this.pop());
        return { kind: 'sequence', type, items };
      }
      case Kind.map: {
        const keys = this.#readTensor(this.#open());
        return { kind: 'map', keys, values: this.#readTensor(this.#open()) };
      }
      default:
        return null;
    }
  }

  /** Pops a tensor and leaves it in the engine. */
  keep(): WireKept {
    const id = ++this.#lastId;
    this.#kept.set(id, this.#instance.checked(this.#instance.binding.keep()));
    this.pushKept(id);
    const header = this.#open();
    return { kind: 'kept', id, type: TYPE_OF_CODE[header[TYPE]], dims: readDims(header) };
  }

  /** Makes a tensor that stays in the engine, and gives it with its unwritten elements. */
  reserve(typed: Typed, session: SessionHandle): { wire: WireKept; data: NumericData } {
    const { array } = LAYOUTS[typed.type];
    try {
      const start = this.#pushEmpty(typed, session) / array.BYTES_PER_ELEMENT;
      const end = start + countOf(typed.dims);
      return { wire: this.keep(), data: this.#instance.view(array, end).subarray(start, end) };
    } finally {
      this.#instance.binding.clearStack();
    }
  }

  dispose(id: number): void {
    this.#kept.get(id)?.delete();
    this.#kept.delete(id);
  }

  get #header(): Uint32Array {
    if (this.#headerView.length === 0) {
      const { buffer } = this.#instance.view(LAYOUTS.uint8.array, 0);
      this.#headerView = new Uint32Array(buffer, this.#headerAddress, SIZES + MAX_RANK);
    }
    return this.#headerView;
  }

  #open(): Uint32Array {
    this.#instance.checked(this.#instance.binding.open());
    return this.#header;
  }

  /** Gives the address of the elements. */
  #pushEmpty({ type, dims }: Typed, session: SessionHandle): number {
    const header = this.#header;
    header[TYPE] = LAYOUTS[type].code;
    header[RANK] = dims.length;
    // Sizes past the header's end are dropped, and the engine refuses the rank.
    for (let axis = 0; axis < dims.length; axis++) header[SIZES + axis] = dims[axis];
    return this.#instance.checked(this.#instance.binding.pushTensor(session));
  }

  #pushTensor(tensor: WireTensor, session: SessionHandle): void {
    const instance = this.#instance;
    const { type, data } = tensor;
    const { bits, array } = LAYOUTS[type];
    const address = this.#pushEmpty(tensor, session);
    if (Array.isArray(data)) {
      data.forEach((text, index) => {
        instance.stage(this.#encoder.encode(text));
        instance.checked(instance.binding.setString(index));
      });
      return;
    }
    const start = address / array.BYTES_PER_ELEMENT;
    instance.view(array, start + data.length).set(data as never, start);
    if (bits < 8 || type === 'bool') instance.binding.unpack();
  }

  #readTensor(header: Uint32Array): WireTensor {
    const type = TYPE_OF_CODE[header[TYPE]];
    const dims = readDims(header);
    const data =
      type === 'string'
        ? Array.from({ length: countOf(dims) }, (_, index) => this.#readString(index))
        : this.#copyOut(LAYOUTS[type].array, header);
    return { kind: 'tensor', type, dims, data };
  }

  #readString(index: number): string {
    this.#instance.binding.openString(index);
    return this.#decoder.decode(this.#copyOut(LAYOUTS.uint8.array, this.#header));
  }

  #copyOut(array: ArrayClass, header: Uint32Array): NumericData {
    const start = header[ADDRESS] / array.BYTES_PER_ELEMENT;
    const end = start + header[LENGTH] / array.BYTES_PER_ELEMENT;
    try {
      return this.#instance.view(array, end).slice(start, end);
    } catch (cause) {
      const message = `the host has no memory for an output of ${header[LENGTH]} bytes`;
      throw new SanderlingError('OUT_OF_MEMORY', message, { cause });
    }
  }
}

function readDims(header: Uint32Array): number[] {
  const dims = [];
  for (let axis = 0; axis < header[RANK]; axis++) dims.push(header[SIZES + axis]);
  return dims;
}
