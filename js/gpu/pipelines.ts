import { reasonOf } from '../messages.js';
import type { Shader } from './commands.js';
import { COMPUTE_STAGE } from './flags.js';

/** A shader on its way to being compiled. */
export interface Pipeline {
  readonly key: string;
  readonly layout: GPUBindGroupLayout;
  /** Undefined once either `compiled` or `complaint` is there. It never rejects. */
  compiling?: Promise<void>;
  compiled?: GPUComputePipeline;
  complaint?: string;
  users: number;
}

/** Compiles each text once for all the sessions of a device. */
export class Pipelines {
  readonly #device: GPUDevice;
  readonly #byKey = new Map<string, Pipeline>();
  readonly #compiling = new Set<Promise<void>>();

  constructor(device: GPUDevice) {
    this.#device = device;
  }

  /** Begins to compile `shader` if no session has. Each call needs a `release`. */
  acquire(shader: Shader): Pipeline {
    const key = `${shader.reads} ${shader.writes} ${shader.code}`;
    const found = this.#byKey.get(key);
    const pipeline = found && found.complaint === undefined ? found : this.#begin(key, shader);
    pipeline.users++;
    return pipeline;
  }

  release(pipeline: Pipeline): void {
    const isLast = --pipeline.users === 0;
    if (isLast && this.#byKey.get(pipeline.key) === pipeline) this.#byKey.delete(pipeline.key);
  }

  /** Resolves when all that is being compiled now is done. */
  async settled(): Promise<void> {
    await Promise.all(this.#compiling);
  }

  #begin(key: string, shader: Shader): Pipeline {
    const types: GPUBufferBindingType[] = [
      'uniform',
      ...new Array(shader.reads).fill('read-only-storage'),
      ...new Array(shader.writes).fill('storage'),
    ];
    const entries = types.map((type, binding) => ({
      binding,
      visibility: COMPUTE_STAGE,
      buffer: { type },
    }));
    const device = this.#device;
    device.pushErrorScope('validation');
    const layout = device.createBindGroupLayout({ entries });
    const pipeline: Pipeline = { key, layout, users: 0 };
    const outcomes = Promise.allSettled([this.#compile(shader, layout), device.popErrorScope()]);
    const compiling = outcomes.then(([result, scope]) => {
      // The scope has the compiler's words. The pipeline says only that its module is invalid.
      const message = scope.status === 'fulfilled' ? scope.value?.message : undefined;
      const words = message?.split(' - While calling')[0].trim();
      if (result.status === 'fulfilled') pipeline.compiled = result.value;
      else pipeline.complaint = reasonOf(words ?? result.reason);
      pipeline.compiling = undefined;
      this.#compiling.delete(compiling);
    });
    pipeline.compiling = compiling;
    this.#compiling.add(compiling);
    this.#byKey.set(key, pipeline);
    return pipeline;
  }

  async #compile({ code, label }: Shader, layout: GPUBindGroupLayout): Promise<GPUComputePipeline> {
    const device = this.#device;
    return device.createComputePipelineAsync({
      label,
      layout: device.createPipelineLayout({ bindGroupLayouts: [layout] }),
      compute: { module: device.createShaderModule({ code }), entryPoint: 'main' },
    });
  }
}
