import { create, globals } from 'webgpu';

/** Gives this thread of Node the WebGPU of a browser: `navigator.gpu` and the global classes. */
export function installDawn(options: string[] = []): GPU {
  Object.assign(globalThis, globals);
  // Node has no `navigator` before version 21.
  const scope = globalThis as { navigator?: { gpu?: GPU } };
  return ((scope.navigator ??= {}).gpu ??= create(options));
}
