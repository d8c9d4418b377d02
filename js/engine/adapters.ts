import type { AdapterDescription } from '../webgpu_types.js';

/** `info` is missing before Chrome 132, and its `isFallbackAdapter` before Chrome 136. */
export function describeAdapter(info: Partial<GPUAdapterInfo> = {}): AdapterDescription {
  const { vendor = '', architecture = '', device = '', description = '' } = info;
  const isFallbackAdapter = info.isFallbackAdapter || architecture === 'swiftshader';
  return { vendor, architecture, device, description, isFallbackAdapter };
}
