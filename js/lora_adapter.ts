import type { TensorLike } from './element_types.js';
import { SanderlingError } from './errors.js';
import { readWhole } from './loading/open_source.js';
import type { ModelData } from './loading/source.js';
import { describe, invalidInput } from './messages.js';
import { loadPart } from './parts/load_part.js';
import { markOriginal, originalOf } from './proxies.js';
import { partUrls } from './workers/binaries.js';

type NamedTensors = readonly (readonly [name: string, tensor: TensorLike])[];

/** Null once the adapter is released. */
const parameters = new WeakMap<object, NamedTensors | null>();

/** The tensors of an `.onnx_adapter` file. A run that has it active feeds them by their names. */
export class LoraAdapter {
  private constructor(tensors: NamedTensors) {
    markOriginal(this);
    parameters.set(this, tensors);
  }

  /** Loads an adapter from anything that a model loads from. */
  static async create(file: ModelData): Promise<LoraAdapter> {
    const [bytes, part] = await Promise.all([readWhole(file), loadPart('ort', partUrls())]);
    return new LoraAdapter(part.readAdapter(bytes));
  }

  /** Runs that have begun are not affected. */
  async release(): Promise<void> {
    parameters.set(originalOf(this), null);
  }
}

/** What the `adapters` of a run add to its feeds. */
export function parametersOf(adapters: readonly LoraAdapter[]): NamedTensors {
  return adapters.flatMap((adapter) => {
    const tensors = parameters.get(originalOf(Object(adapter)));
    if (tensors) return tensors;
    if (tensors === null) throw new SanderlingError('RELEASED', 'the adapter has been released');
    throw invalidInput(`the option activeLoraAdapters has ${describe(adapter)}, not a LoraAdapter`);
  });
}
