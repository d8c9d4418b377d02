import glue from 'built:glue';
import type { ArrayClass, NumericData } from '../element_types.js';
import { SanderlingError } from '../errors.js';
import { reasonOf } from '../messages.js';
import type { Binding, ThreadWorker } from './binding.js';
import { policyRemedy } from './policy.js';
import type { EngineSetup } from './protocol.js';

// As linked in wasm/CMakeLists.txt.
const PAGE_BYTES = 65536;
const INITIAL_PAGES = 256;
const MAXIMUM_PAGES = 65536;

/** Phones refuse to reserve 4 GB, so the maximum is halved until it is granted. */
function createMemory(shared: boolean): WebAssembly.Memory {
  for (let maximum = MAXIMUM_PAGES; ; maximum /= 2) {
    try {
      return new WebAssembly.Memory({ initial: INITIAL_PAGES, maximum, shared });
    } catch (cause) {
      if (maximum > INITIAL_PAGES) continue;
      const message = shared
        ? `the host refuses the shared memory that threads need (${reasonOf(cause)})`
        : `the host refuses memory for another engine (${reasonOf(cause)}): release some sessions`;
      throw new SanderlingError('OUT_OF_MEMORY', message, { cause });
    }
  }
}

/** A running copy of the wasm module: its functions, its memory and its threads. */
export class Instance {
  binding!: Binding;
  readonly #memory: WebAssembly.Memory;
  readonly #views = new Map<unknown, NumericData>();
  #failure: SanderlingError | undefined;

  private constructor(memory: WebAssembly.Memory) {
    this.#memory = memory;
  }

  static async create(setup: EngineSetup, spawnThread: () => ThreadWorker): Promise<Instance> {
    const instance = new Instance(createMemory(setup.variant.endsWith('threads')));
    try {
      instance.binding = await instance.#link(setup, spawnThread);
      instance.binding.startThreads(setup.threads);
    } catch (cause) {
      const remedy = policyRemedy() ?? 'Serve the wasm files of this version of the package';
      const message = `the engine did not start (${reasonOf(cause)}). ${remedy}`;
      throw new SanderlingError('ENGINE_UNAVAILABLE', message, { cause });
    }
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

  /** Like `view`, it holds until the next call into wasm. */
  bytes(address: number, length: number): Uint8Array {
    return new Uint8Array(this.#memory.buffer, address, length);
  }

  write(address: number, bytes: Uint8Array): void {
    this.bytes(address, bytes.length).set(bytes);
  }

  /** Puts `bytes` where the binding's `append` and `setString` take them from. */
  stage(bytes: Uint8Array): void {
    this.write(this.checked(this.binding.stage(bytes.length)), bytes);
  }

  get hasGrown(): boolean {
    return this.#memory.buffer.byteLength > INITIAL_PAGES * PAGE_BYTES;
  }

  #link(setup: EngineSetup, spawnThread: () => ThreadWorker): Promise<Binding> {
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
        spawnThread,
        onFailure: (code, message) => (this.#failure = new SanderlingError(code, message)),
      }).then(resolve, reject);
    });
  }
}
