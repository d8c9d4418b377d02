// The benchmark on WebGPU in the folder that pack.ts makes.
import { existsSync, readdirSync, renameSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

import { fillWeights } from '../../tools/models/seeded_weights.js';
import { modelFolder } from '../user_paths.js';
import { runCommand } from './command.js';

// The bundle lies at the top of the pack.
const root = fileURLToPath(new URL('.', import.meta.url));

function unpackModel(name: string): string {
  const names = readdirSync(`${root}stripped`);
  if (!names.includes(name)) {
    console.error(`No model is named ${name}. There are: ${names.join(', ')}.`);
    process.exit(1);
  }
  const folder = `${root}models/${name}`;
  if (!existsSync(folder)) {
    fillWeights(`${root}stripped/${name}`, `${folder}.partial`);
    renameSync(`${folder}.partial`, folder);
  }
  return folder;
}

await runCommand(process.argv.slice(2), {
  command: `${root}bench`,
  host: async () => ({ root, node: process.execPath, script: `${root}player_main.mjs` }),
  folderOf: (model) => modelFolder(model, unpackModel),
});
