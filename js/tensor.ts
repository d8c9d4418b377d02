import { AppBuffer, type FromGpuBufferOptions } from './app_buffer.js';
import { countOf } from './element_types.js';
import type { DataTypeMap, ElementType, TensorData } from './element_types.js';
import { SanderlingError } from './errors.js';
import { fromImage, toDataUrl, toImageData } from './images.js';
import type { FromImageOptions, ImageSource, ToImageOptions } from './images.js';
import { KeptValue } from './kept_value.js';
import { invalidInput } from './messages.js';
import { markOriginal, originalOf } from './proxies.js';
import { checkDims, toEngineData, toUserData, typeOfData } from './tensor_data.js';
import { twinOf } from './twins.js';
import type { GpuBuffer } from './webgpu_types.js';

const SUBJECT = 'the tensor';

type List = readonly (number | bigint | boolean)[] | readonly string[];

/** The arrays that tell a tensor's type. */
interface Telling extends Pick<
  DataTypeMap,
  'float32' | 'float64' | `${'u' | ''}int${16 | 32 | 64}`
> {
  int8: Int8Array;
  uint8: Uint8Array | Uint8ClampedArray;
  bool: readonly boolean[];
  string: readonly string[];
}

type TypeOf<Data> = { [T in keyof Telling]: Data extends Telling[T] ? T : never }[keyof Telling];

export interface TypedTensor<T extends ElementType> {
  readonly type: T;
  /** Throws unless `location` is `'cpu'`. */
  readonly data: DataTypeMap[T];
  readonly dims: readonly number[];
  /** The number of elements. */
  readonly size: number;
  /** `'engine'` for an output that a run has kept, and `'none'` once disposed. */
  readonly location: Tensor.DataLocation;
  /** Throws unless `location` is `'gpu-buffer'` and the session has `worker: false`. */
  readonly gpuBuffer: GpuBuffer;
  /** The data, wherever it is. With `release`, the tensor moves out of the engine or the GPU. */
  getData(release?: boolean): Promise<DataTypeMap[T]>;
  dispose(): void;
  /** The same data under other dims. */
  reshape(dims: readonly number[]): TypedTensor<T>;
  toImageData(options?: ToImageOptions): ImageData;
  /** As a PNG. It needs a document. */
  toDataURL(options?: ToImageOptions): string;
}

export type Tensor = TypedTensor<ElementType>;

export interface TensorFactory {
  fromImage(
    image: ImageSource,
    options?: FromImageOptions,
  ): Promise<TypedTensor<'float32'> | TypedTensor<'uint8'>>;
  /** Wraps a buffer of `env.webgpu.device`, for sessions that have `worker: false`. */
  fromGpuBuffer<T extends ElementType = 'float32'>(
    buffer: GpuBuffer,
    options: FromGpuBufferOptions<T>,
  ): TypedTensor<T>;
  /** The same as the constructor, which copies no typed array either. */
  fromPinnedBuffer<T extends Tensor.CpuPinnedDataTypes>(
    type: T,
    data: DataTypeMap[T],
    dims?: readonly number[],
  ): TypedTensor<T>;
}

export interface TensorConstructor extends TensorFactory {
  new <T extends ElementType>(
    type: T,
    data: DataTypeMap[T] | Uint8ClampedArray | List,
    dims?: readonly number[],
  ): TypedTensor<T>;
  new (type: 'int4', data: Int8Array, dims?: readonly number[]): TypedTensor<'int4'>;
  new <Data extends Telling[keyof Telling]>(
    data: Data,
    dims?: readonly number[],
  ): TypedTensor<TypeOf<Data>>;
  new (data: TensorData | Uint8ClampedArray | List, dims?: readonly number[]): Tensor;
  /** Data that may be of the right class, as an output's is. */
  new <T extends ElementType, Data extends TensorData>(
    type: T,
    data: [Extract<Data, DataTypeMap[T]>] extends [never] ? never : Data,
    dims?: readonly number[],
  ): TypedTensor<T>;
  readonly prototype: Tensor;
}

/** Where the data is of the tensors that do not hold their own. */
const keptValues = new WeakMap<object, KeptValue | AppBuffer>();

function placeOf(tensor: object): KeptValue | AppBuffer | undefined {
  return keptValues.get(originalOf(tensor));
}

/** While a tensor holds its data, `data` is an own property, which copies of it get too. */
const OWN_DATA = {
  configurable: true,
  enumerable: true,
  get(this: TensorClass) {
    return this.cpuData;
  },
};

function hold(tensor: TensorClass, data: TensorData): void {
  tensor.cpuData = data;
  Object.defineProperty(tensor, 'data', OWN_DATA);
}

class TensorClass implements Tensor {
  readonly type: ElementType;
  dims: readonly number[];
  readonly size: number;
  /** Clients of onnxruntime-web use this field by its name. */
  cpuData: TensorData | undefined;

  constructor(first: unknown, second?: unknown, third?: unknown) {
    if (first instanceof KeptValue || first instanceof AppBuffer) {
      markOriginal(this);
      keptValues.set(this, first);
      this.type = first.wire.type;
      this.dims = [...first.wire.dims];
    } else {
      const hasType = typeof first === 'string';
      this.type = hasType ? (first as ElementType) : typeOfData(first);
      const data = toEngineData(this.type, hasType ? second : first, SUBJECT);
      this.dims = ((hasType ? third : second) as number[] | undefined) ?? [data.length];
      checkDims(this.type, data, this.dims, SUBJECT);
      hold(this, toUserData(this.type, data));
    }
    this.size = countOf(this.dims);
  }

  /** Libraries make tensors with onnxruntime-common, and test them against the engine's class. */
  static [Symbol.hasInstance](value: Partial<Tensor> | null | undefined): boolean {
    if (this !== TensorClass) return Function.prototype[Symbol.hasInstance].call(this, value);
    return typeof value?.getData === 'function' && Array.isArray(value.dims);
  }

  static async fromImage(image: ImageSource, options?: FromImageOptions): Promise<Tensor> {
    const { type, data, dims } = await fromImage(image, options ?? {});
    return new TensorClass(type, data, dims);
  }

  static fromGpuBuffer(buffer: GpuBuffer, options: FromGpuBufferOptions): Tensor {
    return new TensorClass(new AppBuffer(buffer, options));
  }

  static fromPinnedBuffer(type: ElementType, data: TensorData, dims?: readonly number[]): Tensor {
    return new TensorClass(type, data, dims);
  }

  get data(): TensorData {
    if (this.cpuData) return this.cpuData;
    if (!placeOf(this)) throw new SanderlingError('RELEASED', 'the tensor has been disposed');
    const place = this.location === 'engine' ? 'in the engine' : 'on the GPU';
    throw invalidInput(`the tensor is ${place}: await getData()`);
  }

  get location(): Tensor['location'] {
    if (twinOf(this) || this.cpuData) return 'cpu';
    const kept = placeOf(this);
    return !kept ? 'none' : kept.wire.kind === 'buffer' ? 'gpu-buffer' : 'engine';
  }

  get gpuBuffer(): GpuBuffer {
    const wire = placeOf(this)?.wire;
    if (wire?.kind !== 'buffer') {
      throw invalidInput(`the tensor has no GPUBuffer, since its location is "${this.location}"`);
    }
    if (wire.buffer) return wire.buffer;
    throw invalidInput('a GPUBuffer cannot leave the worker that made it: pass worker: false');
  }

  async getData(release = false): Promise<TensorData> {
    const kept = placeOf(this);
    if (!kept) return this.data;
    const data = toUserData(this.type, (await kept.read()).data);
    if (release && placeOf(this)) {
      this.dispose();
      hold(this, data);
    }
    return data;
  }

  dispose(): void {
    const original = originalOf(this);
    keptValues.get(original)?.drop(original);
    keptValues.delete(original);
    if (Object.hasOwn(this, 'data')) Reflect.deleteProperty(this, 'data');
    this.cpuData = undefined;
  }

  reshape(dims: readonly number[]): Tensor {
    return new TensorClass(this.type, this.data, dims);
  }

  toImageData(options?: ToImageOptions): ImageData {
    return toImageData(this, options ?? {});
  }

  toDataURL(options?: ToImageOptions): string {
    return toDataUrl(this.toImageData(options));
  }
}

/** An array of elements with a type and a shape. */
export const Tensor = Object.defineProperty(TensorClass, 'name', {
  value: 'Tensor',
}) as unknown as TensorConstructor;

// The names under which onnxruntime-web has these types.
// eslint-disable-next-line @typescript-eslint/no-namespace
export declare namespace Tensor {
  export type Type = keyof DataTypeMap;
  export type DataType = TensorData;
  export type DataTypeMap = import('./element_types.js').DataTypeMap;
  export type ElementTypeMap = { [T in Type]: T extends 'bool' ? boolean : DataTypeMap[T][number] };
  export type ElementType = ElementTypeMap[Type];
  /** Only the first four occur. */
  export type DataLocation =
    'cpu' | 'engine' | 'gpu-buffer' | 'none' | 'cpu-pinned' | 'texture' | 'ml-tensor';
  export type CpuPinnedDataTypes = Exclude<Type, 'string'>;
  export type GpuBufferDataTypes = Exclude<Type, 'string'>;
  export type GpuBufferType = GpuBuffer;
}

/** The tensor that stands for `kept`, which is freed with it. */
export function keptTensor(kept: KeptValue): Tensor {
  const tensor = new TensorClass(kept);
  kept.dropWith(tensor);
  return tensor;
}

export function keptValueOf(tensor: object): KeptValue | undefined {
  const kept = placeOf(tensor);
  return kept instanceof KeptValue ? kept : twinOf(tensor);
}
