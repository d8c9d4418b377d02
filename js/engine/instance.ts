import glue from 'built:glue';
import { host } from '#host';
import type { ArrayClass, NumericData } from '../element_types.js';
import { SanderlingError } from '../errors.js';
import { policyRemedy, reasonOf } from '../messages.js';
import type { Binding, ThreadWorker } from './binding.js';
import type { EngineSetup } from './protocol.js';

// As linked in wasm/CMakeLists.txt.
const PAGE_BYTES = 65536;
const INITIAL_PAGES = 256;
const MAXIMUM_PAGES = 65536;

/** The name of a thread's worker, before its variant. Emscripten's glue looks for it. */
export const THREAD_PREFIX = 'em-pthread:';

/** Phones refuse to reserve 4 GB, so the maximum is halved until it is granted. */
function createMemory(shared: boolean): WebAssembly.Memory {
  for (let maximum = MAXIMUM_PAGES; ; maximum /= 2) {
    try {
      return new WebAssembly.Memory({ initial: INITIAL_PAGES, maximum, shared });
    } catch (cause) {
      if (maximum > INITIAL_PAGES) continue;
      const message = `the host refuses memory for another engine (${reasonOf(cause)})`;
      throw new SanderlingError('OUT_OF_MEMORY', `${message}: release some sessions`, { cause });
    }
  }
}

/** A running copy of the wasm module: its functions, its memory and its threads. */
export class Instance {
  binding!: Binding;
  readonly #memory: WebAssembly.Memory;
  readonly #threads: ThreadWorker[] = [];
  readonly #views = new Map<unknown, NumericData>();
  #failure: SanderlingError | undefined;

  private constructor(memory: WebAssembly.Memory) {
    this.#memory = memory;
  }

  static async create(setup: EngineSetup): Promise<Instance> {
    const instance = new Instance(createMemory(setup.variant.endsWith('threads')));
    try {
      instance.binding = await instance.#link(setup);
    } catch (cause) {
      // WebKit compiles under any policy, and refuses only here.
      const remedy = policyRemedy(cause) ?? 'Serve the wasm files of this version of the package';
      const message = `the engine did not start (${reasonOf(cause)}). ${remedy}`;
      throw new SanderlingError('ENGINE_UNAVAILABLE', message, { cause });
    }
    instance.binding.startThreads(setup.threads);
    return instance;
  }

  /** Passes on the `result` of a call to the binding, unless that call has failed. */
  checked<T>(result: T): T {
    const failure = this.#failure;
    if (failure === undefined) return result;
    this.#failure = undefined;
    throw failure;
  }

  /** The memory as an `array` that reaches index `end`. It holds until the next call into wasm. */
  view(array: ArrayClass, end: number): NumericData {
    let view = this.#views.get(array);
    // Growth empties the views of an unshared memory, and leaves those of a shared one short.
    if (view === undefined || view.length < end || view.length === 0) {
      view = new array(this.#memory.buffer);
      this.#views.set(array, view);
    }
    return view;
  }

  write(address: number, bytes: Uint8Array): void {
    new Uint8Array(this.#memory.buffer, address, bytes.length).set(bytes);
  }

  /** Puts `bytes` where the binding's `append` and `setString` take them from. */
  stage(bytes: Uint8Array): void {
    this.write(this.checked(this.binding.stage(bytes.length)), bytes);
  }

  get hasGrown(): boolean {
    return this.#memory.buffer.byteLength > INITIAL_PAGES * PAGE_BYTES;
  }

  stopThreads(): void {
    for (const thread of this.#threads) thread.terminate();
  }

  #link(setup: EngineSetup): Promise<Binding> {
    return new Promise((resolve, reject) => {
      const load = glue[setup.variant];
      if (!load) throw new Error(`it was built without ${setup.variant}`);
      load()({
        wasmMemory: this.#memory,
        instantiateWasm: (imports, receive) => {
          WebAssembly.instantiate(setup.module, imports)
            .then((instance) => receive(instance, setup.module))
            .catch(reject);
        },
        spawnThread: () => this.#spawnThread(setup),
        onFailure: (code, message) => (this.#failure = new SanderlingError(code, message)),
      }).then(resolve, reject);
    });
  }

  #spawnThread({ workerUrl, variant }: EngineSetup): ThreadWorker {
    const worker = host.startWorker(workerUrl, THREAD_PREFIX + variant, {
      onMessage: (data) => thread.onmessage?.({ data }),
      // The pool never waits for a thread that has not joined it.
      onDeath: (reason) =>
        console.warn(
          `sanderling: a thread did not start from ${workerUrl} (${reason}), so runs are slower. ` +
            "Serve that file as JavaScript, with the page's Cross-Origin-Embedder-Policy.",
        ),
    });
    const thread: ThreadWorker = {
      postMessage: (message) => worker.post(message, []),
      terminate: () => worker.terminate(),
    };
    this.#threads.push(thread);
    return thread;
  }
}
