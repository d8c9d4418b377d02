// Small text decoders, and decoding by `run`, which `generate` is held against.
import { Tensor, type GenerateOptions, type Session } from 'sanderling';
import { node, writeModel, type Model } from './model_writer.js';
import { Random } from './random.js';

export const VOCABULARY = 300;
export const POSITIONS = 600;
const [HEADS, GROUPS, HEAD_SIZE] = [8, 2, 16];
const WIDTH = HEADS * HEAD_SIZE;

/** One layer as onnxruntime-genai's builder writes it, with weights of four bits. */
export function llama(): Model {
  const random = new Random(1);
  const angles = Array.from(
    { length: (POSITIONS * HEAD_SIZE) / 2 },
    (_, i) => (i >> 3) / 3 ** (i % 8),
  );
  const initializers: Model['initializers'] = {
    table: random.floats([VOCABULARY, WIDTH]),
    gain: random.floats([WIDTH], 0.5, 1.5),
    cos: new Tensor('float32', angles.map(Math.cos), [POSITIONS, HEAD_SIZE / 2]),
    sin: new Tensor('float32', angles.map(Math.sin), [POSITIONS, HEAD_SIZE / 2]),
    one: new Tensor('int64', [1]),
    second: new Tensor('int64', [1], []),
  };
  const product = (x: string, y: string, N: number) => {
    initializers[`${y} weights`] = random.integers('uint8', [N, WIDTH / 32, 16], 0, 255);
    initializers[`${y} scales`] = random.floats([(N * WIDTH) / 32], -0.06, 0.06);
    const format = { K: WIDTH, N, bits: 4, block_size: 32, accuracy_level: 1 };
    return node('com.microsoft:MatMulNBits', [x, `${y} weights`, `${y} scales`], y, format);
  };
  const past = ['past_key_values.0.key', 'past_key_values.0.value'];
  const present = ['present.0.key', 'present.0.value'];
  const caches = (names: string[], rows: string) =>
    Object.fromEntries(names.map((name) => [name, `float32[b,${GROUPS},${rows},kv_cache_dim]`]));
  const nodes = [
    node('ReduceSum', ['attention_mask', 'one'], 'count', { keepdims: 0 }),
    node('Sub', ['count', 'one'], 'last'),
    node('Cast', ['last'], 'lasts', { to: 6 }),
    node('Shape', ['attention_mask'], 'sizes'),
    node('Gather', ['sizes', 'second'], 'length'),
    node('Cast', ['length'], 'total', { to: 6 }),
    node('Gather', ['table', 'input_ids'], 'x'),
    node('SimplifiedLayerNormalization', ['x', 'gain'], 'normed'),
    product('normed', 'qkv', (HEADS + 2 * GROUPS) * HEAD_SIZE),
    node(
      'com.microsoft:GroupQueryAttention',
      ['qkv', '', '', ...past, 'lasts', 'total', 'cos', 'sin'],
      ['mixed', ...present],
      { num_heads: HEADS, kv_num_heads: GROUPS, do_rotary: 1 },
    ),
    product('mixed', 'gate', WIDTH),
    product('mixed', 'up', WIDTH),
    node('Sigmoid', ['gate'], 'opening'),
    node('Mul', ['opening', 'up'], 'gated'),
    product('gated', 'logits', VOCABULARY),
  ];
  return {
    opsets: { 'com.microsoft': 1 },
    inputs: { input_ids: 'int64[b,s]', attention_mask: 'int64[b,t]', ...caches(past, 'p') },
    initializers,
    nodes,
    outputs: { logits: `float32[b,s,${VOCABULARY}]`, ...caches(present, 't') },
  };
}

/** A decoder that gives every token its chance, whatever came before, with `bias` for a feed. */
export function dice(chances: number[], hasBias = false): Uint8Array {
  const { length } = chances;
  const table = chances.flatMap(() => chances.map(Math.log));
  return writeModel({
    inputs: {
      input_ids: 'int64[1,s]',
      past: 'int64[1,1]',
      ...(hasBias && { bias: `float32[${length}]` }),
    },
    initializers: { table: new Tensor('float32', table, [length, length]) },
    nodes: [
      node('Gather', ['table', 'input_ids'], 'rows'),
      hasBias ? node('Add', ['rows', 'bias'], 'logits') : node('Identity', ['rows'], 'logits'),
      node('Identity', ['past'], 'present'),
    ],
    outputs: { logits: `float32[1,s,${length}]`, present: 'int64[1,1]' },
  });
}

export async function tokensOf(session: Session, prompt: number[], options: GenerateOptions) {
  const tokens = [];
  for await (const token of session.generate(prompt, options)) tokens.push(token);
  return tokens;
}

/** What `llama` makes of `prompt`, when it reads the whole text anew for each token. */
export async function decodeByHand(session: Session, prompt: number[], count: number) {
  const text = [...prompt];
  const empty = new Tensor('float32', [], [1, GROUPS, 0, HEAD_SIZE]);
  while (text.length < prompt.length + count) {
    const { logits } = await session.run({
      input_ids: new Tensor('int64', text, [1, text.length]),
      attention_mask: new Tensor('int64', Array(text.length).fill(1), [1, text.length]),
      'past_key_values.0.key': empty,
      'past_key_values.0.value': empty,
    });
    const scores = (logits.data as Float32Array).subarray(-VOCABULARY);
    text.push(scores.indexOf(Math.max(...scores)));
  }
  return text.slice(prompt.length);
}

export function promptOf(length: number, seed = 2): number[] {
  const random = new Random(seed);
  return Array.from({ length }, () => random.integer(0, VOCABULARY - 1));
}
