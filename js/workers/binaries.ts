/** Chooses, finds and compiles the one wasm file that a host needs. */

import assets, { workerFile } from 'built:assets';
import { partFiles } from 'built:parts';
import { host } from '#host';
import { policyRemedy } from '../engine/policy.js';
import type { PartUrls, Variant } from '../engine/protocol.js';
import { env } from '../env.js';
import { SanderlingError } from '../errors.js';
import { reasonOf } from '../messages.js';

const MAGIC = [0, 0x61, 0x73, 0x6d];

/** Whether the host accepts a module with the one function `(v128) => v128` of this body. */
function validates(...body: number[]): boolean {
  const types = [1, 6, 1, 0x60, 1, 0x7b, 1, 0x7b];
  const functions = [3, 2, 1, 0];
  const code = [10, body.length + 4, 1, body.length + 2, 0, ...body, 0x0b];
  const module = [...MAGIC, 1, 0, 0, 0, ...types, ...functions, ...code];
  return typeof WebAssembly === 'object' && WebAssembly.validate(new Uint8Array(module));
}

const ARGUMENT = [0x20, 0];
const RELAXED_MADD = [0xfd, 0x85, 0x02];
const EMPTY_TRY = [0x06, 0x40, 0x0b];

function unavailable(message: string, cause?: unknown): SanderlingError {
  return new SanderlingError('ENGINE_UNAVAILABLE', message, { cause });
}

function chooseSimd(): readonly ('plain' | 'relaxed')[] {
  if (!validates(...EMPTY_TRY, ...ARGUMENT)) {
    throw unavailable(
      'this host lacks WebAssembly with SIMD and exceptions, or has it turned off: ' +
        'use Chrome 95, Firefox 100, Safari 16.4, Node 20 or later',
    );
  }
  const { simd } = env.wasm;
  const relaxed = validates(...ARGUMENT, ...ARGUMENT, ...ARGUMENT, ...RELAXED_MADD);
  if (simd !== 'relaxed') return relaxed && simd !== 'fixed' ? ['relaxed', 'plain'] : ['plain'];
  if (relaxed) return ['relaxed'];
  throw unavailable('this host lacks relaxed SIMD (Node has it from 22): unset env.wasm.simd');
}

/** The best variant that the host runs. A development build may hold only some. */
export function chooseVariant(threads: boolean): Variant {
  const pools = threads ? (['threads', 'single'] as const) : (['single', 'threads'] as const);
  const variants = chooseSimd().flatMap((simd) => pools.map((pool) => `${simd}-${pool}` as const));
  const variant = variants.find((candidate) => assets[wasmName(candidate)]);
  if (!variant) throw unavailable(`the package was built without the ${variants[0]} engine`);
  return variant;
}

export function wasmName(variant: Variant): string {
  return `sanderling-${variant}.wasm`;
}

/** The URL of this script if it is a classic one, in which `import.meta` is empty. */
function findClassicScript(): string | undefined {
  try {
    assets[workerFile]?.();
    return undefined;
  } catch {
    const script = globalThis.document?.currentScript as HTMLScriptElement | null | undefined;
    return script?.src || globalThis.location?.href;
  }
}

// A page tells which script is running only while it first runs.
const classicScript = findClassicScript();

// Up to Vite 7, its development server copies a dependency's code here, without its other files.
// Each framework has a cache of its own, such as Nuxt's `.cache/vite/client`.
const VITE_CACHE = /\/node_modules\/\..*\/deps\/(?=[^/]*$)/;

export function assetUrl(name: string): URL {
  try {
    const folder = env.assetsUrl && String(env.assetsUrl).replace(/\/?$/, '/');
    if (folder) return new URL(name, host.resolve(folder));
    if (classicScript) return new URL(name, classicScript);
    // Turbopack's stand-in for a URL has only a path.
    const url = host.resolve((assets[name] as () => URL)().href);
    return new URL(url.href.replace(VITE_CACHE, '/node_modules/sanderling/dist/'));
  } catch (cause) {
    throw unavailable(`the place of ${name} is unknown: set env.assetsUrl to its folder`, cause);
  }
}

export function partUrls(): PartUrls {
  const entries = Object.entries(partFiles).map(([name, file]) => [name, assetUrl(file).href]);
  return Object.fromEntries(entries);
}

async function fetchAndCompile(url: URL): Promise<WebAssembly.Module> {
  const file = await host.fetchAsset(url);
  if (ArrayBuffer.isView(file)) return compileBytes(file);
  if (!file.ok) throw new Error(`the server answered ${file.status}`);
  const type = file.headers.get('Content-Type');
  if (type === 'application/wasm') return WebAssembly.compileStreaming(file);
  return compileBytes(new Uint8Array(await file.arrayBuffer()), type);
}

function compileBytes(bytes: Uint8Array<ArrayBuffer>, type?: string | null) {
  if (MAGIC.every((byte, index) => bytes[index] === byte)) return WebAssembly.compile(bytes);
  throw new Error(`it is ${type?.includes('html') ? 'an HTML page' : 'not WebAssembly'}`);
}

const modules = new Map<string, Promise<WebAssembly.Module>>();

/** Compiles a file once for all engines. A failure is not remembered. */
export function compile(url: URL): Promise<WebAssembly.Module> {
  let module = modules.get(url.href);
  if (!module) {
    module = fetchAndCompile(url).catch((cause: unknown) => {
      modules.delete(url.href);
      const remedy =
        policyRemedy() ??
        "Serve that file whole, or set env.assetsUrl to where the package's dist folder is hosted";
      const message = `the engine did not load from ${url.href} (${reasonOf(cause)}). ${remedy}`;
      throw unavailable(message, cause);
    });
    modules.set(url.href, module);
  }
  return module;
}
