// The visitor's choice between the CPU and the GPU, which all tabs share.
import type { InferenceSession, Provider } from 'sanderling';

import { find } from './elements.js';

const control = () => find('#provider', HTMLElement);

/** Shows the choice, if this browser has a GPU to offer. */
export async function offerGpu(): Promise<void> {
  control().hidden = !(await navigator.gpu?.requestAdapter());
}

/** For a session's `executionProviders`. */
export function chosenProvider(): Provider {
  return find('#provider :checked', HTMLInputElement).value as Provider;
}

export function onProviderChange(listener: () => void): void {
  control().addEventListener('change', listener);
}

/** Where a session runs, to follow a time. */
export function placeOf({ engine }: InferenceSession): string {
  if (engine.provider === 'webgpu') return 'on the GPU';
  return engine.threads === 1 ? 'on one thread' : `on ${engine.threads} threads`;
}
