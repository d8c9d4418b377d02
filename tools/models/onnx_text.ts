import { execFileSync } from 'node:child_process';

import { ROOT } from '../locate.js';

/** The bytes of a model that is written in ONNX's text syntax. */
export function modelFromText(text: string): Uint8Array {
  const tool = [`${ROOT}tools`, 'models.onnx_text'];
  return execFileSync('python3', tool, { input: text, maxBuffer: Infinity });
}
