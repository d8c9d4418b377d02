// A GPT-2 with seeded weights whose tokens are letters, in the files that transformers.js loads.
import { countOf, type TensorLike } from '../../../js/element_types.js';
import { node, writeModel, type Attribute } from '../../node/support/model_writer.js';

const LETTERS = [...' abcdefghijklmnopqrstuvwxyz'];
const [LAYERS, HEADS, WIDTH, POSITIONS] = [2, 2, 32, 64];

/** The parts of a graph, whose methods return the name of the value that they add. */
class Network {
  readonly nodes: Uint8Array[] = [];
  readonly initializers: Record<string, TensorLike> = {};
  #names = 0;
  #random = 1;

  apply(op: string, inputs: string[], attributes?: Record<string, Attribute>, name?: string) {
    name ??= `value${this.#names++}`;
    this.nodes.push(node(op, inputs, name, attributes));
    return name;
  }

  constant(tensor: TensorLike): string {
    const name = `constant${this.#names++}`;
    this.initializers[name] = tensor;
    return name;
  }

  integers(values: number[], dims = [values.length]): string {
    return this.constant({ type: 'int64', dims, data: BigInt64Array.from(values, BigInt) });
  }

  filled(value: number, length = 1): string {
    const data = new Float32Array(length).fill(value);
    return this.constant({ type: 'float32', dims: [length], data });
  }

  /** Evenly spread between -1/2 and 1/2, by Park and Miller's generator. */
  weights(...dims: number[]): string {
    const next = () => (this.#random = (this.#random * 48271) % (2 ** 31 - 1)) / 2 ** 31 - 0.5;
    const data = Float32Array.from({ length: countOf(dims) }, next);
    return this.constant({ type: 'float32', dims, data });
  }

  project(x: string, width = WIDTH, name?: string): string {
    return this.apply('MatMul', [x, this.weights(WIDTH, width)], {}, name);
  }

  normalize(x: string): string {
    return this.apply('LayerNormalization', [x, this.filled(1, WIDTH)]);
  }

  /** What is added to the scores, so that a token attends to none that follows it. */
  causalBias(): string {
    const counts = this.apply('CumSum', ['attention_mask', this.integers([1], [])], {
      exclusive: 1,
    });
    const keys = this.apply('Unsqueeze', [counts, this.integers([1, 2])]);
    const queries = this.apply('Unsqueeze', ['position_ids', this.integers([1, 3])]);
    const visible = this.apply('LessOrEqual', [keys, queries]);
    return this.apply('Where', [visible, this.filled(0), this.filled(-1e9)]);
  }

  attend(x: string, bias: string, layer: number): string {
    const swap = (value: string, ...perm: number[]) => this.apply('Transpose', [value], { perm });
    const heads = () => {
      const split = this.apply('Reshape', [this.project(x), this.integers([0, 0, HEADS, -1])]);
      return swap(split, 0, 2, 1, 3);
    };
    const [keys, values] = [`${layer}.key`, `${layer}.value`].map((part) =>
      this.apply('Concat', [`past_key_values.${part}`, heads()], { axis: 2 }, `present.${part}`),
    );
    const products = this.apply('MatMul', [heads(), swap(keys, 0, 1, 3, 2)]);
    const scores = this.apply('Mul', [products, this.filled(Math.sqrt(HEADS / WIDTH))]);
    const shares = this.apply('Softmax', [this.apply('Add', [scores, bias])]);
    const mixed = swap(this.apply('MatMul', [shares, values]), 0, 2, 1, 3);
    return this.project(this.apply('Reshape', [mixed, this.integers([0, 0, -1])]));
  }
}

/** transformers.js makes the first cache from these: any axis but `batch_size` gets size 0. */
function cachePorts(prefix: string, length: string): Record<string, string> {
  const type = `float32[batch_size,${HEADS},${length},${WIDTH / HEADS}]`;
  const names = Array.from({ length: LAYERS }, (_, layer) => [`${layer}.key`, `${layer}.value`]);
  return Object.fromEntries(names.flat().map((name) => [`${prefix}.${name}`, type]));
}

function model(): Uint8Array {
  const net = new Network();
  const bias = net.causalBias();
  let x = net.apply('Add', [
    net.apply('Gather', [net.weights(LETTERS.length, WIDTH), 'input_ids']),
    net.apply('Gather', [net.weights(POSITIONS, WIDTH), 'position_ids']),
  ]);
  for (let layer = 0; layer < LAYERS; layer++) {
    x = net.apply('Add', [x, net.attend(net.normalize(x), bias, layer)]);
    x = net.apply('Add', [x, net.project(net.apply('Gelu', [net.project(net.normalize(x))]))]);
  }
  net.project(net.normalize(x), LETTERS.length, 'logits');
  return writeModel({
    ...net,
    inputs: {
      input_ids: 'int64[batch_size,tokens]',
      attention_mask: 'int64[batch_size,total]',
      position_ids: 'int64[batch_size,tokens]',
      ...cachePorts('past_key_values', 'past'),
    },
    outputs: {
      logits: `float32[batch_size,tokens,${LETTERS.length}]`,
      ...cachePorts('present', 'total'),
    },
  });
}

/** The contents of each file, by its path. */
export function tinyDecoder(): Record<string, string | Uint8Array> {
  const vocab = Object.fromEntries(LETTERS.map((letter, index) => [letter, index]));
  const config = { model_type: 'gpt2', n_layer: LAYERS, n_head: HEADS, n_embd: WIDTH };
  const tokenizer = {
    ...{ added_tokens: [], normalizer: null, pre_tokenizer: null, post_processor: null },
    model: { type: 'BPE', vocab, merges: [] },
    decoder: { type: 'Fuse' },
  };
  return {
    'onnx/model.onnx': model(),
    'config.json': JSON.stringify(config),
    'tokenizer.json': JSON.stringify(tokenizer),
    'tokenizer_config.json': JSON.stringify({ clean_up_tokenization_spaces: false }),
  };
}
