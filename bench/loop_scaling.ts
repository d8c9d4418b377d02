// Times Loops that change their state a little, for 2,000 turns and for 20,000. The state has a place
// for each turn, so copying it would make ten times the turns take a hundred times as long.
import { env, InferenceSession, Tensor } from 'sanderling';

import { modelFromText } from '../tools/models/onnx_text.js';
import { timeInTurns } from './page/timing.js';
import { ratio, Table } from './table.js';

/** The type of the state, the node that makes the first, and the nodes that make the next. */
const LOOPS = {
  SequenceInsert: ['seq(float[16])', 'SequenceEmpty()', 'next = SequenceInsert(state, row)'],
  ScatterND: [
    'float[n, 16]',
    'Expand(row, sizes)',
    'place = Reshape(trip, one) next = ScatterND(state, place, row)',
  ],
};

env.wasm.numThreads = 1;
const table = new Table(['Each turn', '2,000 turns, ms', '20,000 turns, ms', 'Ratio']);
for (const [name, [type, first, step]] of Object.entries(LOOPS)) {
  const model = modelFromText(`
    <ir_version: 10, opset_import: ["": 21]>
    loop (int64 trips, int64[2] sizes, float[16] row) => (${type} last) <int64[1] one = {1}> {
      first = ${first}
      last = Loop(trips, , first) <
        body = turn (int64 trip, bool going, ${type} state) => (bool going, ${type} next) { ${step} }
      >
    }`);
  const session = await InferenceSession.create(model, { worker: false });
  const runs = [2_000, 20_000].map((turns) => {
    const [trips, sizes] = [new Tensor('int64', [turns], []), new Tensor('int64', [turns, 16])];
    return () => session.run({ trips, sizes, row: new Tensor(new Float32Array(16)) });
  });
  const [few = NaN, many = NaN] = (await timeInTurns(runs, 1, 0)).map(({ best }) => best);
  table.row([name, few, many, ratio(many / few)]);
}
