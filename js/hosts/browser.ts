import type { Host } from './host.js';

const paused: (() => void)[] = [];
let pauses: MessageChannel | undefined;

const copiedScripts = new Map<string, string>();

function isMainThread(): boolean {
  return !('WorkerGlobalScope' in globalThis);
}

function baseUrl(): string {
  return globalThis.document?.baseURI ?? location.href;
}

/** An app that wraps `fetch`, or has a service worker, may add credentials or answer by itself. */
function mayInterceptFetch(): boolean {
  const source = Function.prototype.toString.call(fetch);
  if (!/^function fetch\(\) \{\s+\[native code\]/.test(source)) return true;
  // In a sandbox, which has no origin, it is an error to ask for the service worker.
  return self.origin === 'null' || Boolean(navigator.serviceWorker?.controller);
}

/** Only the page's own request is answered by a preload, from its markup or from a Link header. */
function hasPreloaded(locations: readonly string[]): boolean {
  const links = globalThis.document?.querySelectorAll<HTMLLinkElement>('link[rel~=preload]') ?? [];
  const entries = performance.getEntriesByType('resource') as PerformanceResourceTiming[];
  const preloads = [
    ...Array.from(links, ({ href }) => href),
    ...entries.filter(({ initiatorType }) => initiatorType !== 'fetch').map(({ name }) => name),
  ];
  try {
    return locations.some((target) => preloads.includes(host.resolve(target).href));
  } catch {
    // The load itself says what is wrong with the URL.
    return false;
  }
}

export const host: Host = {
  cores: () => navigator.hardwareConcurrency || 1,

  isMainThread,

  // WebKit may be isolated and still lack shared memory, a page's own thread may not wait, and a
  // service worker cannot start workers.
  allowsThreads: (inWorker) =>
    globalThis.crossOriginIsolated &&
    typeof SharedArrayBuffer === 'function' &&
    typeof Worker === 'function' &&
    (inWorker || !isMainThread()),

  // A timer would be delayed by 4 ms, or by a second in a hidden tab.
  pause: () =>
    new Promise((resolve) => {
      pauses ??= new MessageChannel();
      pauses.port1.onmessage ??= () => paused.shift()?.();
      paused.push(resolve);
      pauses.port2.postMessage(null);
    }),

  async gpu() {
    if (navigator.gpu) return navigator.gpu;
    throw new Error(isSecureContext ? 'this browser has no WebGPU' : 'WebGPU needs HTTPS');
  },

  resolve: (target) => new URL(target, baseUrl()),

  pageForWorkers: (locations) =>
    mayInterceptFetch() || hasPreloaded(locations)
      ? undefined
      : { baseUrl: baseUrl(), referrer: location.href },

  fetchAsset: (url) => fetch(url),

  // A worker's script must have the page's origin, which a copy in a blob has.
  async workerUrl(url) {
    if (url.origin === location.origin) return url.href;
    let copy = copiedScripts.get(url.href);
    if (!copy) {
      const response = await fetch(url);
      if (!response.ok) throw new Error(`the server answered ${response.status}`);
      copy = URL.createObjectURL(new Blob([await response.text()], { type: 'text/javascript' }));
      copiedScripts.set(url.href, copy);
    }
    return copy;
  },

  startWorker(url, name, { onMessage, onDeath }) {
    const worker = new Worker(url, { name });
    worker.onmessage = (event) => onMessage(event.data);
    worker.onmessageerror = () => onDeath('one of its messages could not be read');
    worker.onerror = (event) => {
      event.preventDefault();
      onDeath(event.message || 'the browser did not load it');
    };
    return {
      post: (message, transfer) => worker.postMessage(message, transfer),
      keepAlive: () => undefined,
      terminate: () => worker.terminate(),
    };
  },

  workerRemedy:
    "Serve that file as JavaScript, with the page's Cross-Origin-Embedder-Policy if it has one, " +
    "and allow it in the Content-Security-Policy's worker-src and Trusted Types",
};
