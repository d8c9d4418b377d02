// Large enough that the calls cost nothing, and small enough to stay in a processor's cache.
const PIECE_BYTES = 1 << 20;

let piece: Uint8Array<ArrayBuffer> | undefined;

/** Writes `bytes`, and zeros up to a multiple of four. */
export function upload(
  queue: GPUQueue,
  target: GPUBuffer,
  offset: number,
  bytes: Uint8Array,
): void {
  if (bytes.buffer instanceof ArrayBuffer && bytes.length % 4 === 0) {
    return queue.writeBuffer(target, offset, bytes as Uint8Array<ArrayBuffer>);
  }
  // Dawn for Node refuses shared memory.
  piece ??= new Uint8Array(PIECE_BYTES);
  for (let start = 0; start < bytes.length; start += PIECE_BYTES) {
    const part = bytes.subarray(start, start + PIECE_BYTES);
    const length = roundUp(part.length, 4);
    piece.fill(0, part.length, length).set(part);
    queue.writeBuffer(target, offset + start, piece.subarray(0, length));
  }
}

export function roundUp(count: number, multiple: number): number {
  return Math.ceil(count / multiple) * multiple;
}
