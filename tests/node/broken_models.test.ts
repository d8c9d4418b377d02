import assert from 'node:assert/strict';
import { gzipSync } from 'node:zlib';

import { InferenceSession, type ErrorCode } from 'sanderling';
import { concatenate, encodeMessage, repeated } from '../../js/formats/protobuf.js';
import { fails, open, valuesOf } from './support/checks.js';
import { node, writeModel, type Graph, type Model } from './support/model_writer.js';
import { floats, scaleModel } from './support/models.js';
import { CAPPED, testFault } from './support/survival.js';

function refuses(code: ErrorCode, cases: Record<string, [() => Uint8Array, RegExp]>): void {
  for (const [name, [make, message]] of Object.entries(cases)) {
    testFault(name, () => fails(() => InferenceSession.create(make(), CAPPED), code, message));
  }
}

const text = (content: string) => () => Buffer.from(content, 'latin1');

/** From `x` to `y`, unless `rest` says otherwise. */
function model(nodes: Uint8Array[], rest: Partial<Model> = {}): Uint8Array {
  return writeModel({ inputs: { x: 'float32[n]' }, nodes, outputs: { y: '' }, ...rest });
}

/** A model that calls `f0`, with functions `f0`, `f1`... from `x` to `y`. */
function withFunctions(bodies: Uint8Array[][]): Uint8Array {
  const functions = bodies.map((nodes, index) =>
    encodeMessage([[1, `f${index}`], [4, 'x'], [5, 'y'], ...repeated(7, nodes), [10, 'local']]),
  );
  const caller = model([node('local:f0', ['x'], 'y')], { opsets: { local: 1 } });
  return concatenate([caller, encodeMessage(repeated(25, functions))]);
}

/** `depth` functions, each of which calls the next one `calls` times. */
function callTree(depth: number, calls: 1 | 2): Uint8Array {
  const call = (index: number, from: string, to: string) => node(`local:f${index + 1}`, [from], to);
  const bodies = Array.from({ length: depth - 1 }, (_, i) =>
    calls === 1 ? [call(i, 'x', 'y')] : [call(i, 'x', 'half'), call(i, 'half', 'y')],
  );
  return withFunctions([...bodies, [node('Neg', ['x'], 'y')]]);
}

function nestedBranches(depth: number): Uint8Array {
  const leaf: Graph = { nodes: [node('Neg', ['x'], 'y')], outputs: { y: '' } };
  let graph = leaf;
  for (let level = 0; level < depth; level++) {
    graph = { ...leaf, nodes: [node('If', ['c'], 'y', { then_branch: graph, else_branch: leaf })] };
  }
  return writeModel({ ...graph, inputs: { x: 'float32[n]', c: 'bool[]' } });
}

const weighted = (dims: number[]) => () => scaleModel({ ...floats(1, 2), dims });

/** A model with `count` weights of `size` floats, in a file that does not exist. */
function withExternalWeights(count: number, size: number): Uint8Array {
  const names = Array.from({ length: count }, (_, index) => `w${index}`);
  const weight = { type: 'float32' as const, dims: [size], external: { location: 'w.bin' } };
  const initializers = Object.fromEntries(names.map((name) => [name, weight]));
  return model([node('Sum', ['x', ...names], 'y')], { initializers });
}

refuses('NOT_A_MODEL', {
  'an empty file': [text(''), /is empty/],
  'a file cut short': [() => scaleModel().subarray(0, 50), /cut short: it has 50 bytes/],
  'a web page': [text('\n<!DOCTYPE html><title>404</title>'), /looks like an HTML page/],
  JSON: [text('{"error":"Entry not found"}'), /looks like JSON/],
  'a Git LFS pointer': [text('version https://git-lfs.github.com/spec/v1\n'), /Git LFS pointer/],
  'a gzip archive': [() => gzipSync(scaleModel()), /gzip archive/],
  'a tar archive': [text(`${'model.onnx'.padEnd(257, '\0')}ustar  `.padEnd(512, '\0')), /tar arch/],
  'a zip archive or a PyTorch checkpoint': [text('PK\x03\x04\0\0\x08\x08'), /zip.*PyTorch/],
  'an old PyTorch checkpoint': [text('\x80\x02\x8a\x0al\xfc\x9cF'), /pickle.*PyTorch/],
  'a TFLite model': [text('\x1c\0\0\0TFL3\x14\0\x20\0'), /TensorFlow Lite/],
  'a safetensors file': [text('\x02\0\0\0\0\0\0\0{}'), /safetensors/],
  'an .ort file cut short': [text('\x14\0\0\0ORTM\0\0\0\0'), /\.ort file is damaged or cut/],
  'a message without a graph': [() => encodeMessage([[1, 10]]), /no readable graph/],
});

refuses('INVALID_MODEL', {
  'a cycle': [
    () => model([node('Add', ['x', 'y'], 'a'), node('Neg', ['a'], 'y')]),
    /cycle through Add "a"/,
  ],
  'an undefined value': [() => model([node('Neg', ['z'], 'y')]), /"y".* reads "z", which nothing/],
  'an undefined output': [() => model([]), /Nothing defines the output "y"/],
  'a value defined twice': [
    () => model([node('Neg', ['x'], 'y'), node('Abs', ['x'], 'y')]),
    /"y" is defined twice/,
  ],
  'a missing opset': [
    () => model([node('ai.onnx.ml:Binarizer', ['x'], 'y')]),
    /ai\.onnx\.ml but imports no opset/,
  ],
  'an opset older than its operator': [
    () => model([node('Gelu', ['x'], 'y')], { opset: 13 }),
    /"y".*from opset 20 on.*opset 13/,
  ],
  'an unknown attribute': [
    () => model([node('Softmax', ['x'], 'y', { axes: 0 })]),
    /"y".*no attribute "axes"/,
  ],
  'a missing attribute': [() => model([node('Cast', ['x'], 'y')]), /"y".*"to" is missing/],
  'an attribute of the wrong type': [
    () => model([node('Softmax', ['x'], 'y', { axis: 'last' })]),
    /"y".*"axis" is of type STRING/,
  ],
  'an attribute out of range': [
    () => model([node('Softmax', ['x'], 'y', { axis: 5 })]),
    /"y".*axis 5/,
  ],
  'data that disagrees with its shape': [weighted([3]), /"w".* 8 bytes.*float32\[3\] needs 12/],
  'a negative size': [weighted([-2]), /"w".*-2/],
  'a function that calls itself': [
    () => withFunctions([[node('local:f1', ['x'], 'y')], [node('local:f0', ['x'], 'y')]]),
    /"f0" calls itself/,
  ],
  'external data of the wrong length': [
    () => scaleModel({ type: 'float32', dims: [2], external: { location: 'w.bin', length: 4 } }),
    /"w" has 4 bytes of external data.* needs 8/,
  ],
});

refuses('UNSUPPORTED', {
  'an opset that is too new': [
    () => model([node('Neg', ['x'], 'y')], { opset: 99 }),
    /opset 99 of ai\.onnx, but the latest/,
  ],
});

refuses('OUT_OF_MEMORY', {
  'sizes whose product overflows 32 bits': [weighted([65536, 65536]), /"w".*limit/],
  'sizes whose product overflows 64 bits': [weighted([2 ** 30, 2 ** 30, 16]), /"w".*limit/],
  'an axis that is too long': [weighted([0, 2 ** 31]), /"w".*limit/],
  'too many bytes in one tensor': [() => withExternalWeights(1, 2 ** 29), /"w0".*limit/],
  'external data past 4 GiB': [() => withExternalWeights(5, 2 ** 28), /5368709120 bytes.*4 GiB/],
  'external data past memoryLimit': [() => withExternalWeights(2, 2 ** 24), /memoryLimit is/],
  'weights past memoryLimit': [
    () => scaleModel({ type: 'float32', dims: [17 << 20], data: new Float32Array(17 << 20) }),
    /memoryLimit is 67108864/,
  ],
});

refuses('LIMIT_EXCEEDED', {
  'too many axes': [weighted([...Array<number>(12).fill(1), 2]), /"w".*13 axes.*limit is 12/],
  'subgraphs 33 deep': [() => nestedBranches(33), /nested more than 32 deep/],
  'subgraphs 1,000 deep': [() => nestedBranches(1000), /nested more than 32 deep/],
  'functions 33 deep': [() => callTree(33, 1), /nested more than 32 deep/],
  'functions that expand to a billion nodes': [() => callTree(31, 2), /more than 1000000 nodes/],
});

for (const [name, make] of Object.entries({
  'nodes out of order': () => model([node('Neg', ['a'], 'y'), node('Abs', ['x'], 'a')]),
  'subgraphs 32 deep': () => nestedBranches(32),
  'functions 32 deep': () => callTree(32, 1),
})) {
  testFault(`${name} are no fault`, async (t) => {
    const session = await open(t, make(), CAPPED);
    const c = { type: 'bool', dims: [], data: Uint8Array.of(1) } as const;
    const feeds = { x: floats(3), ...(session.inputNames.includes('c') && { c }) };
    assert.deepEqual(valuesOf((await session.run(feeds)).y), [-3]);
  });
}
