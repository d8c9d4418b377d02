/** NumPy's `.npz` files, which are ZIP archives of `.npy` files. */

import { inflateRawSync } from 'node:zlib';

import type { TensorLike } from '../element_types.js';
import { decodeNpy } from '../formats/npy.js';
import { quote, reasonOf } from '../messages.js';

const END_RECORD = 'PK\x05\x06';
const [STORED, DEFLATED] = [0, 8];

export function isNpz(bytes: Buffer): boolean {
  return ['PK\x03\x04', END_RECORD].includes(bytes.toString('latin1', 0, 4));
}

/** The archive's files, from its central directory. Those that Node can read need no ZIP64. */
function* filesOf(bytes: Buffer): Iterable<{ name: string; method: number; packed: Buffer }> {
  const end = bytes.lastIndexOf(END_RECORD, undefined, 'latin1');
  if (end < 0) throw new Error('the archive is cut short');
  try {
    let entry = bytes.readUInt32LE(end + 16);
    for (let left = bytes.readUInt16LE(end + 10); left > 0; left--) {
      const [method, name, extra, comment] = [10, 28, 30, 32].map((at) =>
        bytes.readUInt16LE(entry + at),
      );
      const local = bytes.readUInt32LE(entry + 42);
      const start = local + 30 + bytes.readUInt16LE(local + 26) + bytes.readUInt16LE(local + 28);
      const packed = bytes.subarray(start, start + bytes.readUInt32LE(entry + 20));
      yield { name: bytes.toString('utf8', entry + 46, entry + 46 + name), method, packed };
      entry += 46 + name + extra + comment;
    }
  } catch (cause) {
    throw new Error('the archive is damaged', { cause });
  }
}

/** The arrays by their names, in the order in which they were saved. Each is read on demand. */
export function openNpz(bytes: Buffer): Map<string, () => TensorLike> {
  const arrays = new Map<string, () => TensorLike>();
  for (const { name, method, packed } of filesOf(bytes)) {
    const key = name.replace(/\.npy$/, '');
    arrays.set(key, () => {
      try {
        if (method !== STORED && method !== DEFLATED) throw new Error('its compression is unknown');
        return decodeNpy(method === STORED ? packed : inflateRawSync(packed));
      } catch (cause) {
        throw new Error(`in its array ${quote(key)}, ${reasonOf(cause)}`, { cause });
      }
    });
  }
  return arrays;
}
