// Models that are stored small: a real graph whose large tensors are drawn from a seed on arrival.
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { createCipheriv } from 'node:crypto';

/** As scripts/strip_weights.py writes it. */
interface Gap {
  /** The offset in the stripped file. */
  at: number;
  elements: number;
  /** 256 elements, in base64. */
  values: string;
}

/** Copies the folder `stripped` to `target`, and fills its gaps: with the same bytes on any host. */
export function fillWeights(stripped: string, target: string): void {
  cpSync(stripped, target, { recursive: true });
  const files: Record<string, Gap[]> = JSON.parse(readFileSync(`${stripped}/gaps.json`, 'utf8'));
  // A stream cipher is a fast generator whose output is specified.
  const stream = createCipheriv('aes-128-ctr', Buffer.alloc(16), Buffer.alloc(16));
  for (const [name, gaps] of Object.entries(files)) {
    const kept = readFileSync(`${stripped}/${name}`);
    const pieces = gaps.flatMap((gap, index) => [
      kept.subarray(gaps[index - 1]?.at ?? 0, gap.at),
      choose(Buffer.from(gap.values, 'base64'), stream.update(Buffer.alloc(gap.elements))),
    ]);
    writeFileSync(`${target}/${name}`, Buffer.concat([...pieces, kept.subarray(gaps.at(-1)?.at)]));
  }
}

/** The elements of `values` at each of `indices`. */
function choose(values: Uint8Array, indices: Uint8Array): Uint8Array {
  const width = values.length / 256;
  const chosen = new Uint8Array(indices.length * width);
  for (let i = 0; i < indices.length; i++) {
    for (let byte = 0; byte < width; byte++) {
      chosen[i * width + byte] = values[indices[i] * width + byte];
    }
  }
  return chosen;
}
