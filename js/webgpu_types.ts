/** WebGPU's types for the package's declarations, which must also compile without them. */

type Global<Name extends string, Otherwise = object> =
  typeof globalThis extends Record<Name, { prototype: infer Instance }> ? Instance : Otherwise;

export type Gpu = Global<'GPU'>;
export type GpuAdapter = Global<'GPUAdapter'>;
export type GpuBuffer = Global<'GPUBuffer', { readonly size: number; readonly mapState: string }>;
export type GpuDevice = Global<'GPUDevice'>;

/** As WebGPU's `GPUAdapterInfo`. A browser may leave any of the strings empty. */
export interface AdapterDescription {
  readonly vendor: string;
  readonly architecture: string;
  readonly device: string;
  readonly description: string;
  /** Whether it is software that stands in for a GPU. */
  readonly isFallbackAdapter: boolean;
}

export interface AdapterOptions {
  powerPreference?: 'low-power' | 'high-performance';
  forceFallbackAdapter?: boolean;
}
