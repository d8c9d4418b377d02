import type { PartUrls } from '../engine/protocol.js';
import { concatenate } from '../formats/protobuf.js';
import { loadPart } from '../parts/load_part.js';

// A FlatBuffer begins with the offset of its root, and then names its schema.
const HEAD_BYTES = 8;

function isOrt(head: Uint8Array): boolean {
  return String.fromCharCode(...head.subarray(4)) === 'ORTM';
}

/** Passes on the chunks of a model. An `.ort` file can only be read whole, and is then converted. */
export async function* asOnnx(
  chunks: AsyncIterable<Uint8Array>,
  parts: PartUrls,
): AsyncIterable<Uint8Array> {
  let head = new Uint8Array();
  const held: Uint8Array[] = [];
  for await (const chunk of chunks) {
    const rest = chunk.subarray(HEAD_BYTES - head.length);
    if (head.length < HEAD_BYTES) {
      head = concatenate([head, chunk.subarray(0, HEAD_BYTES - head.length)]);
      if (head.length < HEAD_BYTES) continue;
      if (!isOrt(head)) yield head;
    }
    if (isOrt(head)) held.push(new Uint8Array(rest));
    else yield rest;
  }
  if (head.length < HEAD_BYTES) yield head;
  if (!isOrt(head)) return;
  const { convertOrtModel } = await loadPart('ort', parts);
  yield* convertOrtModel(concatenate([head, ...held.splice(0)]));
}
