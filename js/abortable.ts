/** The signal's own method is missing before Chrome 100, and in Jest's jsdom. */
export function throwIfAborted(signal: AbortSignal | undefined): void {
  if (signal?.aborted) throw signal.reason;
}

/** `work`, or the signal's reason as soon as it aborts. `abandon` then gets the unwanted work. */
export function abortable<T>(
  work: Promise<T>,
  signal: AbortSignal | undefined,
  abandon: (work: Promise<T>) => Promise<unknown>,
): Promise<T> {
  if (!signal) return work;
  return new Promise((resolve, reject) => {
    const abort = () => {
      reject(signal.reason);
      abandon(work).catch(() => undefined);
    };
    if (signal.aborted) return abort();
    signal.addEventListener('abort', abort, { once: true });
    const settle =
      <V>(finish: (value: V) => void) =>
      (value: V) => {
        signal.removeEventListener('abort', abort);
        finish(value);
      };
    work.then(settle(resolve), settle(reject));
  });
}
