// llama.cpp's WebAssembly build as a greedy decoder, on one thread of its worker.

/** As much of its API as the race needs. */
interface Wllama {
  loadModel(files: Blob[], options: { n_ctx: number; n_threads: number }): Promise<void>;
  samplingInit(options: { temp: number }): Promise<void>;
  samplingSample(): Promise<{ token: number }>;
  decode(tokens: number[], options: object): Promise<unknown>;
  kvClear(): Promise<void>;
  kvRemove(keep: number, discard: number): Promise<void>;
}

// Above the benchmark's longest text.
const CONTEXT = 1280;

/** `modules` is the address of the package's esm/. Like ours, it reuses the prefix that it has read. */
export async function openWllama(modules: string, model: string) {
  const { Wllama } = await import(`${modules}index.js`);
  const binaries = { 'single-thread/wllama.wasm': `${modules}single-thread/wllama.wasm` };
  const engine: Wllama = new Wllama(binaries, { suppressNativeLog: true });
  await engine.loadModel([await (await fetch(model)).blob()], { n_ctx: CONTEXT, n_threads: 1 });
  await engine.samplingInit({ temp: 0 });
  let cached: number[] = [];
  return async function* (prompt: number[], count: number) {
    // The last token is read again in any case, for its logits.
    const shared = prompt.findIndex(
      (token, at) => token !== cached[at] || at === prompt.length - 1,
    );
    // kvRemove reports a failure when it is to keep nothing.
    await (shared > 0 ? engine.kvRemove(shared, -1) : engine.kvClear());
    cached = prompt;
    for (let done = 0, tokens = prompt.slice(shared); done < count; done++) {
      await engine.decode(tokens, {});
      tokens = [(await engine.samplingSample()).token];
      yield tokens[0];
    }
  };
}
