// Times the loading of graphs of 2,000 and of 20,000 nodes, which should take ten times as long.
import { env, InferenceSession } from 'sanderling';

import { modelFromText } from '../tools/models/onnx_text.js';
import { timeInTurns } from './page/timing.js';
import { ratio, Table } from './table.js';

/** Nodes that lead from `x` to `y`. A `#` in a name becomes the number of the repeat. */
const BLOCKS: Record<string, (x: string, y: string) => string[]> = {
  'Work for many rules': (x, y) => [
    `shape# = Shape(${x})`,
    'rows# = Gather(shape#, first)',
    'target# = Concat<axis = 0>(rows#, split)',
    `heads# = Reshape(${x}, target#)`,
    'scaled# = Div(heads#, three)',
    'same# = Mul(one, scaled#)',
    'flat# = Reshape(same#, shape#)',
    'product# = MatMul(flat#, weights)',
    'gate# = Sigmoid(product#)',
    `${y} = Mul(product#, gate#)`,
  ],
  'A chain that stays': (x, y) => [`${y} = Softmax(${x})`],
  'A chain that goes': (x, y) => [`${y} = Mul(${x}, one)`],
  'A chain of Transposes': (x, y) => [`${y} = Transpose(${x})`],
  'An element-wise chain': (x, y) => [`bent# = Tanh(${x})`, `${y} = Add(bent#, three)`],
  'One value, many users': (x, y) => ['equal# = Exp(v0)', `${y} = Add(${x}, equal#)`],
};

function model(block: (x: string, y: string) => string[], nodeCount: number): Uint8Array {
  const repeats = nodeCount / block('', '').length;
  const nodes = Array.from({ length: repeats }, (_, i) => {
    return block(`v${i}`, `v${i + 1}`)
      .join('\n')
      .replaceAll('#', String(i));
  });
  return modelFromText(`
    <ir_version: 10, opset_import: ["": 21]>
    repeats (float[batch, 4] v0) => (float[batch, 4] v${repeats})
    <float one = {1}, float three = {3}, int64[1] first = {0}, int64[2] split = {2, 2},
     float[4, 4] weights = {1, 2, 3, 4, 5, 6, 7, 8, 9, 8, 7, 6, 5, 4, 3, 2}>
    { ${nodes.join('\n')} }`);
}

env.wasm.numThreads = 1;
const table = new Table(['Graph', '2,000 nodes, ms', '20,000 nodes, ms', 'Ratio']);
for (const [name, block] of Object.entries(BLOCKS)) {
  const loads = [2_000, 20_000].map((nodeCount) => {
    const bytes = model(block, nodeCount);
    return async () => (await InferenceSession.create(bytes, { worker: false })).release();
  });
  const [small = NaN, large = NaN] = (await timeInTurns(loads, 1, 0)).map(({ best }) => best);
  table.row([name, small, large, ratio(large / small)]);
}
