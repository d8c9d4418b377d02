import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';

/** The bytes of a model that is written in ONNX's text syntax. */
export function modelFromText(text: string): Uint8Array {
  const script = fileURLToPath(new URL('onnx_text.py', import.meta.url));
  return execFileSync('python3', [script], { input: text, maxBuffer: Infinity });
}
