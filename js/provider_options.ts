/** The items of `executionProviders`. Only their names count: the rest is onnxruntime's to mean. */

import type { GpuDevice } from './webgpu_types.js';

type Flags<Name extends string> = { [Flag in Name]?: boolean };

type BufferCache = 'storage' | 'uniform' | 'queryResolve' | 'default';
type CacheMode = 'disabled' | 'lazyRelease' | 'simple' | 'bucket';

interface Options {
  coreml: Flags<'useCPUOnly' | 'useCPUAndGPU' | 'enableOnSubgraph' | 'onlyEnableDeviceWithANE'> & {
    coreMlFlags?: number;
  };
  cpu: Flags<'useArena'>;
  cuda: { deviceId?: number };
  dml: { deviceId?: number };
  nnapi: Flags<'useFP16' | 'useNCHW' | 'cpuDisabled' | 'cpuOnly'>;
  qnn: Flags<'enableFp16Precision'> & { backendType?: string; backendPath?: string };
  tensorrt: { deviceId?: number };
  wasm: unknown;
  webgl: unknown;
  webgpu: Flags<'enableRobustness' | 'enableMatmulFp32Accumulation'> & {
    [Cache in BufferCache as `${Cache}BufferCacheMode`]?: CacheMode;
  } & {
    device?: GpuDevice;
    forceCpuNodeNames?: readonly string[];
    preferredLayout?: 'NCHW' | 'NHWC';
    validationMode?: 'disabled' | 'wgpuOnly' | 'basic' | 'full';
  };
  webnn: {
    context?: unknown;
    deviceType?: 'cpu' | 'gpu' | 'npu';
    gpuDevice?: GpuDevice;
    numThreads?: number;
    powerPreference?: 'default' | 'low-power' | 'high-performance';
  };
  xnnpack: unknown;
}

export type Providers = { [Name in keyof Options]: { readonly name: Name } & Options[Name] };

export type ProviderChoice = Providers[keyof Providers] | { readonly name: string } | string;
