// Counts what any engine asks of WebGPU on this thread, in a browser or after `installDawn()`.

export interface GpuCounts {
  dispatches: number;
  submits: number;
  /** Buffers mapped for reading. */
  readBacks: number;
  /** These three count what was created. */
  buffers: number;
  bindGroups: number;
  pipelines: number;
  /** The most bytes that were in undestroyed buffers at once, of those made under the counter. */
  peakBytes: number;
}

type Method = (this: unknown, ...values: unknown[]) => unknown;

function noCounts(peakBytes: number): GpuCounts {
  const created = { buffers: 0, bindGroups: 0, pipelines: 0 };
  return { dispatches: 0, submits: 0, readBacks: 0, ...created, peakBytes };
}

/**
 * Wraps the methods of WebGPU's classes until `stop()`, so it sees every device. Make it before
 * the session, which must run with `worker: false`, or `peakBytes` will lack the weights.
 */
export class GpuCounter {
  #counts = noCounts(0);
  readonly #live = new Map<GPUBuffer, { device: GPUDevice; bytes: number }>();
  #liveBytes = 0;
  readonly #restorers: (() => void)[] = [];

  constructor() {
    const [device, pass] = [GPUDevice.prototype, GPUComputePassEncoder.prototype];
    this.#after(pass, 'dispatchWorkgroups', () => this.#counts.dispatches++);
    this.#after(pass, 'dispatchWorkgroupsIndirect', () => this.#counts.dispatches++);
    this.#after(GPUQueue.prototype, 'submit', () => this.#counts.submits++);
    this.#after(device, 'createBindGroup', () => this.#counts.bindGroups++);
    this.#after(device, 'createComputePipeline', () => this.#counts.pipelines++);
    this.#after(device, 'createComputePipelineAsync', () => this.#counts.pipelines++);
    this.#after(GPUBuffer.prototype, 'mapAsync', (_buffer, [mode]) => {
      if (mode === GPUMapMode.READ) this.#counts.readBacks++;
    });
    this.#after(device, 'createBuffer', (owner, _values, buffer) => {
      this.#created(buffer as GPUBuffer, owner);
    });
    this.#after(GPUBuffer.prototype, 'destroy', (buffer) => this.#destroyed(buffer));
    this.#after(device, 'destroy', (owner) => {
      for (const [buffer, { device }] of this.#live) if (device === owner) this.#destroyed(buffer);
    });
  }

  /** The bytes in the buffers that were made under the counter and not yet destroyed. */
  get liveBytes(): number {
    return this.#liveBytes;
  }

  /** What is asked for until `work` ends. */
  async during(work: () => unknown): Promise<GpuCounts> {
    this.#counts = noCounts(this.#liveBytes);
    await work();
    return { ...this.#counts };
  }

  stop(): void {
    for (const restore of this.#restorers.splice(0)) restore();
  }

  #created(buffer: GPUBuffer, device: GPUDevice): void {
    this.#live.set(buffer, { device, bytes: buffer.size });
    this.#liveBytes += buffer.size;
    this.#counts.buffers++;
    this.#counts.peakBytes = Math.max(this.#counts.peakBytes, this.#liveBytes);
  }

  #destroyed(buffer: GPUBuffer): void {
    this.#liveBytes -= this.#live.get(buffer)?.bytes ?? 0;
    this.#live.delete(buffer);
  }

  #after<T>(
    prototype: T,
    name: keyof T,
    observe: (receiver: T, values: unknown[], result: unknown) => void,
  ): void {
    const methods = prototype as Record<keyof T, Method>;
    const original = methods[name];
    methods[name] = function (...values) {
      const result = original.apply(this, values);
      observe(this as T, values, result);
      return result;
    };
    this.#restorers.push(() => (methods[name] = original));
  }
}
