import type { TensorLike } from './element_types.js';
import { Kind, type ModelInfo, type Port, type WireValue } from './engine/protocol.js';
import type { KeptValue } from './kept_value.js';
import { describe, invalidInput, quote, quoteAll } from './messages.js';
import { Picture, type FedPicture } from './pictures/picture.js';
import { toWire } from './values.js';

/** Turns the names in a call into a model's indices, and says what is wrong with them. */
export class Signature {
  readonly allOutputs: readonly number[];
  /** The outputs that are a decoder's cache, by the names that all exporters give them. */
  readonly caches: readonly number[];
  readonly #inputs: Map<string, { index: number; port: Port; subject: string }>;
  readonly #outputs: Map<string, number>;
  readonly #info: ModelInfo;

  constructor(info: ModelInfo) {
    this.#info = info;
    this.#inputs = new Map(
      info.inputs.map((port, index) => [
        port.name,
        { index, port, subject: `the input ${quote(port.name)}` },
      ]),
    );
    this.#outputs = new Map(info.outputs.map(({ name }, index) => [name, index]));
    this.allOutputs = [...this.#outputs.values()];
    this.caches = this.allOutputs.filter((index) => {
      const { name, kind, optional } = info.outputs[index];
      return name.startsWith('present') && kind === Kind.tensor && !optional;
    });
  }

  /** Whether the second argument of `run` names outputs, rather than options. */
  isFetches(argument: object): boolean {
    if (Array.isArray(argument)) return true;
    // An output may well be called "signal".
    return Object.entries(argument).some(
      ([name, value]) => this.#outputs.has(name) && (value === null || value?.dims),
    );
  }

  /** The feeds by index. Kept tensors are added to `kept`, and pictures go to `pictures` alone. */
  feeds(feeds: unknown, kept: KeptValue[], pictures: FedPicture[]): (WireValue | undefined)[] {
    if (typeof feeds !== 'object' || !feeds || Symbol.iterator in feeds || 'getData' in feeds) {
      throw invalidInput(
        `the feeds must be an object with a key for each input (${this.#inputList()}), ` +
          `not ${describe(feeds)}`,
      );
    }
    const wire = new Array<WireValue | undefined>(this.#info.inputs.length);
    for (const name of Object.keys(feeds)) {
      const input = this.#inputs.get(name);
      if (!input) {
        throw invalidInput(`the model has no input ${quote(name)}; it has ${this.#inputList()}`);
      }
      const feed = (feeds as Record<string, unknown>)[name];
      if (feed instanceof Picture) pictures.push({ picture: feed, ...input });
      else if (feed !== undefined)
        wire[input.index] = toWire(feed, input.port, input.subject, kept);
    }
    return wire;
  }

  /** Adds the `parameters` of LoRA adapters to the feeds in `wire`. */
  adapt(
    wire: (WireValue | undefined)[],
    parameters: readonly (readonly [string, TensorLike])[],
  ): void {
    for (const [name, tensor] of parameters) {
      const subject = `the adapter's tensor ${quote(name)}`;
      const input = this.#inputs.get(name);
      if (!input) throw invalidInput(`${subject} is no input of the model`);
      if (wire[input.index] !== undefined) {
        throw invalidInput(`${subject} is also in the feeds, or in another adapter`);
      }
      wire[input.index] = toWire(tensor, input.port, subject, []);
    }
  }

  outputs(names: readonly string[]): number[] {
    return names.map((name) => {
      const index = this.#outputs.get(name);
      if (index !== undefined) return index;
      const known = quoteAll([...this.#outputs.keys()]);
      throw invalidInput(`the model has no output ${quote(name)}; it has ${known}`);
    });
  }

  /** The indices of outputs that are to stay in the engine. */
  kept(names: readonly string[]): number[] {
    const indices = this.outputs(names);
    for (const { name, kind, optional } of indices.map((index) => this.#info.outputs[index])) {
      if (kind === Kind.tensor && !optional) continue;
      throw invalidInput(`the output ${quote(name)} cannot be kept, since it is not a tensor`);
    }
    return indices;
  }

  #inputList(): string {
    return quoteAll(this.#info.inputs.filter((port) => !port.hasDefault).map(({ name }) => name));
  }
}
