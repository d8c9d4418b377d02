// Prints what importing the module of the first argument has touched, added or started.
import { createHook } from 'node:async_hooks';

const traces = [];
const WATCHED = 'window self document location navigator fetch caches Worker WebAssembly';
for (const name of WATCHED.split(' ')) {
  Object.defineProperty(globalThis, name, { get: () => void traces.push(name) });
}
const globals = new Set(Reflect.ownKeys(globalThis));
// Node's own loader reads files and makes promises.
createHook({ init: (_, type) => /^(PROMISE|FS|FILE)/.test(type) || traces.push(type) }).enable();

await import(process.argv[2]);
const added = Reflect.ownKeys(globalThis).filter((name) => !globals.has(name));
console.log(JSON.stringify([...traces, ...added.map(String)]));
