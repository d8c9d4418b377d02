import { AppBuffer, type FromGpuBufferOptions } from './app_buffer.js';
import { countOf } from './element_types.js';
import type { DataTypeMap, ElementType, TensorData } from './element_types.js';
import { SanderlingError } from './errors.js';
import { fromImage, toImageData } from './images.js';
import type { FromImageOptions, ImageSource, ToImageOptions } from './images.js';
import { KeptValue } from './kept_value.js';
import { invalidInput } from './messages.js';
import { checkDims, toEngineData, toUserData, typeOfData } from './tensor_data.js';
import type { GpuBuffer } from './webgpu_types.js';

const SUBJECT = 'the tensor';

type List = readonly (number | bigint | boolean)[] | readonly string[];

export interface TypedTensor<T extends ElementType> {
  readonly type: T;
  /** Throws unless `location` is `'cpu'`. */
  readonly data: DataTypeMap[T];
  readonly dims: readonly number[];
  /** The number of elements. */
  readonly size: number;
  /** `'engine'` for an output that a run has kept, and `'none'` once disposed. */
  readonly location: 'cpu' | 'engine' | 'gpu-buffer' | 'none';
  /** Throws unless `location` is `'gpu-buffer'` and the session has `worker: false`. */
  readonly gpuBuffer: GpuBuffer;
  /** The data, wherever it is. With `release`, the tensor moves out of the engine or the GPU. */
  getData(release?: boolean): Promise<DataTypeMap[T]>;
  dispose(): void;
  /** The same data under other dims. */
  reshape(dims: readonly number[]): TypedTensor<T>;
  toImageData(options?: ToImageOptions): ImageData;
}

export type Tensor = TypedTensor<ElementType>;

export interface TensorConstructor {
  new <T extends ElementType>(
    type: T,
    data: DataTypeMap[T] | Uint8ClampedArray | List,
    dims?: readonly number[],
  ): TypedTensor<T>;
  new (data: Float32Array, dims?: readonly number[]): TypedTensor<'float32'>;
  new (data: TensorData | Uint8ClampedArray | List, dims?: readonly number[]): Tensor;
  readonly prototype: Tensor;
  fromImage(image: ImageSource, options?: FromImageOptions): Promise<Tensor>;
  /** Wraps a buffer of `env.webgpu.device`, for sessions that have `worker: false`. */
  fromGpuBuffer<T extends ElementType = 'float32'>(
    buffer: GpuBuffer,
    options: FromGpuBufferOptions<T>,
  ): TypedTensor<T>;
}

/** Where the data is of the tensors that do not hold their own. */
const keptValues = new WeakMap<object, KeptValue | AppBuffer>();

class TensorClass implements Tensor {
  readonly type: ElementType;
  dims: readonly number[];
  readonly size: number;
  /** Clients of onnxruntime-web use this field by its name. */
  cpuData: TensorData | undefined;

  constructor(first: unknown, second?: unknown, third?: unknown) {
    if (first instanceof KeptValue || first instanceof AppBuffer) {
      keptValues.set(this, first);
      this.type = first.wire.type;
      this.dims = [...first.wire.dims];
    } else {
      const hasType = typeof first === 'string';
      this.type = hasType ? (first as ElementType) : typeOfData(first);
      const data = toEngineData(this.type, hasType ? second : first, SUBJECT);
      this.dims = ((hasType ? third : second) as number[] | undefined) ?? [data.length];
      checkDims(this.type, data, this.dims, SUBJECT);
      this.cpuData = toUserData(this.type, data);
    }
    this.size = countOf(this.dims);
  }

  /** Libraries make tensors with onnxruntime-common, and test them against the engine's class. */
  static [Symbol.hasInstance](value: Partial<Tensor> | null | undefined): boolean {
    if (this !== TensorClass) return Function.prototype[Symbol.hasInstance].call(this, value);
    return typeof value?.getData === 'function' && Array.isArray(value.dims);
  }

  static async fromImage(image: ImageSource, options: FromImageOptions = {}): Promise<Tensor> {
    const { type, data, dims } = await fromImage(image, options);
    return new TensorClass(type, data, dims);
  }

  static fromGpuBuffer(buffer: GpuBuffer, options: FromGpuBufferOptions): Tensor {
    return new TensorClass(new AppBuffer(buffer, options));
  }

  get data(): TensorData {
    if (this.cpuData) return this.cpuData;
    if (!keptValues.has(this))
      throw new SanderlingError('RELEASED', 'the tensor has been disposed');
    const place = this.location === 'engine' ? 'in the engine' : 'on the GPU';
    throw invalidInput(`the tensor is ${place}: await getData()`);
  }

  get location(): Tensor['location'] {
    if (this.cpuData) return 'cpu';
    const kept = keptValues.get(this);
    return !kept ? 'none' : kept.wire.kind === 'buffer' ? 'gpu-buffer' : 'engine';
  }

  get gpuBuffer(): GpuBuffer {
    const wire = keptValues.get(this)?.wire;
    if (wire?.kind !== 'buffer') {
      throw invalidInput(`the tensor has no GPUBuffer, since its location is "${this.location}"`);
    }
    if (wire.buffer) return wire.buffer;
    throw invalidInput('a GPUBuffer cannot leave the worker that made it: pass worker: false');
  }

  async getData(release = false): Promise<TensorData> {
    const kept = keptValues.get(this);
    if (!kept) return this.data;
    const data = toUserData(this.type, (await kept.read()).data);
    if (release && keptValues.has(this)) {
      this.dispose();
      this.cpuData = data;
    }
    return data;
  }

  dispose(): void {
    keptValues.get(this)?.drop(this);
    keptValues.delete(this);
    this.cpuData = undefined;
  }

  reshape(dims: readonly number[]): Tensor {
    return new TensorClass(this.type, this.data, dims);
  }

  toImageData(options: ToImageOptions = {}): ImageData {
    return toImageData(this, options);
  }
}

/** An array of elements with a type and a shape. */
export const Tensor = Object.defineProperty(TensorClass, 'name', {
  value: 'Tensor',
}) as unknown as TensorConstructor;

// The names under which onnxruntime-web has these types.
// eslint-disable-next-line @typescript-eslint/no-namespace
export declare namespace Tensor {
  export type Type = ElementType;
  export type DataType = TensorData;
  export type DataTypeMap = import('./element_types.js').DataTypeMap;
}

/** The tensor that stands for `kept`, which is freed with it. */
export function keptTensor(kept: KeptValue): Tensor {
  const tensor = new TensorClass(kept);
  kept.dropWith(tensor);
  return tensor;
}

export function keptValueOf(tensor: object): KeptValue | undefined {
  const kept = keptValues.get(tensor);
  return kept instanceof KeptValue ? kept : undefined;
}
