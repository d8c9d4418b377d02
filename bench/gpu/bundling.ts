import { build } from 'esbuild';

import { ROOT } from '../../tools/locate.js';

/**
 * Bundles bench/gpu/`name`.ts into `folder`, and returns the file. Players need that even in a
 * checkout, since a loader for TypeScript would also slow the import of the engines.
 */
export async function bundle(name: string, folder: string): Promise<string> {
  const outfile = `${folder}/${name}.mjs`;
  await build({
    entryPoints: [`${ROOT}bench/gpu/${name}.ts`],
    outfile,
    bundle: true,
    platform: 'node',
    format: 'esm',
    external: ['webgpu'],
  });
  return outfile;
}
