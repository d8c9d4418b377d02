/**
 * Parts of the package that few pages need, and that are fetched on first use. Each other file of
 * this folder is the entry of one. It becomes a script for every host, with its own copy of all
 * that it imports but `errors.ts`, which adds itself to a table on the thread that runs it.
 */

import { tableKey } from 'built:parts';
import type { PartUrls } from '../engine/protocol.js';
import * as errors from '../errors.js';
import { reasonOf } from '../messages.js';

interface Parts {
  ort: typeof import('./ort.js');
  pictures: typeof import('./pictures.js');
  webgpu: typeof import('./webgpu.js');
}

type PartName = keyof Parts;

type Table = { [Name in PartName]?: (shared: typeof errors) => Parts[Name] };

const loaded: Partial<Parts> = {};
let failures = 0;

/** A service worker can import nothing late, and so runs the part's script at its start. */
function findPart<Name extends PartName>(name: Name): Parts[Name] | undefined {
  const table = (globalThis as Record<symbol, Table | undefined>)[Symbol.for(tableKey)];
  return (loaded[name] ??= table?.[name]?.(errors));
}

/** The exports of a part. A failure is not remembered. */
export async function loadPart<Name extends PartName>(
  name: Name,
  urls: PartUrls,
): Promise<Parts[Name]> {
  try {
    // Browsers remember a failed import by its URL. Vite rewrites any import that is not a string.
    if (!findPart(name)) await import(`${urls[name]}#${failures}`);
    const part = findPart(name);
    if (!part) throw new Error('it is of another version of the package');
    return part;
  } catch (cause) {
    failures++;
    throw new errors.SanderlingError(
      'ENGINE_UNAVAILABLE',
      `a part of the engine did not load from ${urls[name]} (${reasonOf(cause)}). Serve that file ` +
        "as JavaScript, or set env.assetsUrl to where the package's dist folder is hosted. " +
        'A service worker must import it at its start',
      { cause },
    );
  }
}
