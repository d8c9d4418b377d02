// The visitor's camera, playing in a video element.
import { messageOf, PassingError } from '../status.js';

export class Camera {
  readonly #controller = new AbortController();
  /** Aborts as the camera goes off, for whatever reason. */
  readonly signal: AbortSignal;

  constructor(
    private readonly video: HTMLVideoElement,
    signal: AbortSignal,
  ) {
    this.signal = AbortSignal.any([signal, this.#controller.signal]);
  }

  /** Resolves when the first frame shows. */
  async open(): Promise<void> {
    const stream = await askForCamera();
    const [track] = stream.getTracks();
    // The visitor may have moved on while the browser asked.
    if (this.signal.aborted) track.stop();
    this.signal.throwIfAborted();
    this.signal.addEventListener('abort', () => track.stop());
    track.addEventListener('ended', () => this.close(new PassingError('The camera has stopped.')));
    this.video.srcObject = stream;
    await this.video.play();
  }

  /** Calls `look` at each frame, whether or not it has finished the last, until the camera goes off. */
  watch(look: () => Promise<void>): Promise<never> {
    const { signal, video } = this;
    const onFrame = () => {
      if (signal.aborted) return;
      video.requestVideoFrameCallback(onFrame);
      look().catch((error: unknown) => isOvertaken(error) || this.close(error));
    };
    return new Promise((_, reject) => {
      signal.throwIfAborted();
      signal.addEventListener('abort', () => reject(signal.reason));
      onFrame();
    });
  }

  close(reason?: unknown): void {
    this.#controller.abort(reason);
  }
}

const isOvertaken = (error: unknown) => error instanceof Error && error.name === 'AbortError';

async function askForCamera(): Promise<MediaStream> {
  if (!isSecureContext) throw new Error('Only a page on HTTPS or localhost may use the camera.');
  const video = { facingMode: 'environment' };
  return navigator.mediaDevices.getUserMedia({ video }).catch((cause: unknown) => {
    throw new PassingError(`The camera could not be opened: ${messageOf(cause)}`, { cause });
  });
}
