/** The array that holds each type of element. Floats that JavaScript lacks are held as bits. */
export interface DataTypeMap {
  float32: Float32Array;
  float64: Float64Array;
  /** A `Float16Array` where the host has one. */
  float16: Uint16Array;
  bfloat16: Uint16Array;
  int8: Int8Array;
  int16: Int16Array;
  int32: Int32Array;
  int64: BigInt64Array;
  uint8: Uint8Array;
  uint16: Uint16Array;
  uint32: Uint32Array;
  uint64: BigUint64Array;
  bool: Uint8Array;
  string: string[];
  float8e4m3fn: Uint8Array;
  float8e4m3fnuz: Uint8Array;
  float8e5m2: Uint8Array;
  float8e5m2fnuz: Uint8Array;
  float8e8m0: Uint8Array;
  float6e2m3: Uint8Array;
  float6e3m2: Uint8Array;
  float4e2m1: Uint8Array;
  int4: Uint8Array;
  uint4: Uint8Array;
  int2: Uint8Array;
  uint2: Uint8Array;
}

export type ElementType = keyof DataTypeMap;
export type TensorData = DataTypeMap[ElementType];
export type NumericData = Exclude<TensorData, string[]>;

/** A tensor of any class. */
export interface TensorLike {
  readonly type: ElementType;
  readonly data: TensorData;
  readonly dims: readonly number[];
}

export type Typed = Pick<TensorLike, 'type' | 'dims'>;

export interface ArrayClass {
  new (length: number): NumericData;
  new (buffer: ArrayBufferLike, byteOffset?: number, length?: number): NumericData;
  from(values: ArrayLike<unknown>, convert: (value: never) => never): NumericData;
  readonly BYTES_PER_ELEMENT: number;
}

export interface Layout {
  /** The number in ONNX's TensorProto.DataType. */
  readonly code: number;
  readonly bits: number;
  readonly array: ArrayClass;
}

function layout(code: number, bits: number, array: unknown): Layout {
  return { code, bits, array: array as ArrayClass };
}

export const LAYOUTS: Readonly<Record<ElementType, Layout>> = {
  float32: layout(1, 32, Float32Array),
  uint8: layout(2, 8, Uint8Array),
  int8: layout(3, 8, Int8Array),
  uint16: layout(4, 16, Uint16Array),
  int16: layout(5, 16, Int16Array),
  int32: layout(6, 32, Int32Array),
  int64: layout(7, 64, BigInt64Array),
  string: layout(8, 8, Array),
  bool: layout(9, 8, Uint8Array),
  float16: layout(10, 16, Uint16Array),
  float64: layout(11, 64, Float64Array),
  uint32: layout(12, 32, Uint32Array),
  uint64: layout(13, 64, BigUint64Array),
  bfloat16: layout(16, 16, Uint16Array),
  float8e4m3fn: layout(17, 8, Uint8Array),
  float8e4m3fnuz: layout(18, 8, Uint8Array),
  float8e5m2: layout(19, 8, Uint8Array),
  float8e5m2fnuz: layout(20, 8, Uint8Array),
  uint4: layout(21, 4, Uint8Array),
  int4: layout(22, 4, Uint8Array),
  float4e2m1: layout(23, 4, Uint8Array),
  float8e8m0: layout(24, 8, Uint8Array),
  uint2: layout(25, 2, Uint8Array),
  int2: layout(26, 2, Uint8Array),
  float6e2m3: layout(27, 6, Uint8Array),
  float6e3m2: layout(28, 6, Uint8Array),
};

export const ELEMENT_TYPES = Object.keys(LAYOUTS) as readonly ElementType[];

/** Indexed by ONNX's number for a type. */
export const TYPE_OF_CODE: ElementType[] = [];
for (const type of ELEMENT_TYPES) TYPE_OF_CODE[LAYOUTS[type].code] = type;

export function isElementType(type: unknown): type is ElementType {
  return typeof type === 'string' && Object.hasOwn(LAYOUTS, type);
}

export function countOf(dims: readonly number[]): number {
  return dims.reduce((count, size) => count * size, 1);
}

/** The length of the array that holds `count` elements: narrow types share bytes. */
export function arrayLength(type: ElementType, count: number): number {
  const { bits } = LAYOUTS[type];
  return bits < 8 ? Math.ceil((count * bits) / 8) : count;
}

export function bytesOf(view: ArrayBufferView): Uint8Array {
  return new Uint8Array(view.buffer, view.byteOffset, view.byteLength);
}

/** The bytes of a tensor of numbers as WebGPU copies them, in whole words. */
export function paddedBytes({ type, dims }: Typed): number {
  return 4 * Math.ceil((countOf(dims) * LAYOUTS[type].bits) / 32);
}
