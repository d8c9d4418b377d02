// The modules that tools/building/bundle.ts writes, each with an entry for every variant that was built.

declare module 'built:glue' {
  /** Loading a threaded variant's glue in a thread's worker also starts the thread. */
  const glue: Partial<Record<string, () => import('./binding.js').Glue>>;
  export default glue;
}

declare module 'built:assets' {
  /** By file name. Each is spelt `new URL('./name', import.meta.url)`, which bundlers follow. */
  const assets: Partial<Record<string, () => URL>>;
  export default assets;
  /** The name of the worker's script for this host. */
  export const workerFile: string;
  export const version: string;
}

declare module 'built:parts' {
  /** The name of each part's script. */
  export const partFiles: Readonly<Record<string, string>>;
  /** Names the global symbol under which those scripts add themselves. */
  export const tableKey: string;
}
