// Reads the paths on the benchmark's command line.
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';

/** npm starts a script at the top of the checkout, wherever the user stood. */
function fromUser(path: string): string {
  return resolve(process.env.INIT_CWD ?? '.', path);
}

/** The dist/ of another build of ours. Ends the process if `path` is none. */
export function otherBuild(path: string): string {
  const folder = fromUser(path);
  if (existsSync(`${folder}/sanderling.js`)) return folder;
  console.error(`${folder} is not the dist/ of a build: it has no sanderling.js.`);
  process.exit(1);
}

/** `model` is a folder that has a model, or else a name for `make`. */
export function modelFolder(model: string, make: (name: string) => string): string {
  return existsSync(`${fromUser(model)}/model.onnx`) ? fromUser(model) : make(model);
}
