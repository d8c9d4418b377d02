// Reads the paths on the benchmark's command line.
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';

/** npm starts a script at the top of the checkout, wherever the user stood. */
export function fromUser(path: string): string {
  return resolve(process.env.INIT_CWD ?? '.', path);
}

/** `model` is a folder that has a model, or else a name for `make`. */
export function modelFolder(model: string, make: (name: string) => string): string {
  return existsSync(`${fromUser(model)}/model.onnx`) ? fromUser(model) : make(model);
}
