import { isElementType, paddedBytes, type ElementType, type TensorData } from './element_types.js';
import type { WireBuffer } from './engine/protocol.js';
import { describe, invalidInput, quote } from './messages.js';
import { checkSizes } from './tensor_data.js';
import type { GpuBuffer } from './webgpu_types.js';

export interface FromGpuBufferOptions<T extends ElementType = ElementType> {
  /** By default `'float32'`. */
  dataType?: T;
  dims: readonly number[];
  /** What `getData` calls. */
  download?(): Promise<TensorData>;
  /** What `dispose` calls. The engine never destroys the buffer. */
  dispose?(): void;
}

/** Checks that `buffer` can hold such a tensor. */
export function bufferToWire(
  buffer: GpuBuffer,
  type: unknown,
  dims: readonly number[],
  subject: string,
): WireBuffer {
  if (typeof buffer?.mapAsync !== 'function') {
    throw invalidInput(`${subject} needs a GPUBuffer, not ${describe(buffer)}`);
  }
  if (!isElementType(type) || type === 'string') {
    throw invalidInput(`${subject} has the type ${quote(String(type))}, which no GPUBuffer holds`);
  }
  checkSizes(dims, subject);
  const bytes = paddedBytes({ type, dims });
  if (buffer.size >= bytes) return { kind: 'buffer', type, dims: [...dims], buffer };
  throw invalidInput(
    `${subject} is ${type}[${dims.join()}], which needs ${bytes} bytes, ` +
      `but its GPUBuffer has ${buffer.size}`,
  );
}

/** A tensor in a GPUBuffer that the app owns. */
export class AppBuffer {
  readonly wire: WireBuffer;

  constructor(
    buffer: GpuBuffer,
    private readonly options: FromGpuBufferOptions,
  ) {
    this.wire = bufferToWire(buffer, options?.dataType ?? 'float32', options?.dims, 'the tensor');
  }

  async read(): Promise<{ data: TensorData }> {
    if (this.options.download) return { data: await this.options.download() };
    throw invalidInput("the tensor is in the app's GPUBuffer: give fromGpuBuffer a download");
  }

  drop(): void {
    this.options.dispose?.();
  }
}
