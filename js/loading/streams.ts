import { throwIfAborted } from '../abortable.js';
import { PIECE_BYTES } from './source.js';

interface Reader {
  read(): Promise<ReadableStreamReadResult<Uint8Array>>;
  cancel(): Promise<void>;
}

/** Reads every chunk into the same buffer, so that a download leaves no garbage of its size. */
function recyclingReader(stream: ReadableStream<Uint8Array>): Reader | undefined {
  let reader: ReadableStreamBYOBReader;
  try {
    reader = stream.getReader({ mode: 'byob' });
  } catch {
    // Safari's bodies are not byte streams.
    return undefined;
  }
  let buffer = new ArrayBuffer(PIECE_BYTES);
  return {
    async read() {
      const next = await reader.read(new Uint8Array(buffer));
      if (next.value) buffer = next.value.buffer;
      return next;
    },
    cancel: () => reader.cancel(),
  };
}

/** A stream that an app has made may close without ending a read into our buffer. */
export async function* chunksOfStream(
  stream: ReadableStream<Uint8Array>,
  signal: AbortSignal,
  isHostMade: boolean,
): AsyncIterable<Uint8Array> {
  const reader = (isHostMade && recyclingReader(stream)) || stream.getReader();
  signal.addEventListener('abort', () => void reader.cancel().catch(() => undefined));
  for (let next = await reader.read(); !next.done; next = await reader.read()) yield next.value;
  throwIfAborted(signal);
}
