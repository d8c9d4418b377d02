/**
 * Writes a case with 2.5 GiB of external data, for `npm test -- FOLDER` or `sanderling test FOLDER`.
 * The file is sparse, so it takes little room on disk.
 *
 *     write_large_model.ts FOLDER
 */

import { mkdirSync, openSync, writeFileSync, writeSync } from 'node:fs';
import { join } from 'node:path';

import { bytesOf } from '../js/element_types.js';
import { encodeTensor } from '../js/formats/onnx_values.js';
import { node, writeModel, type ExternalTensor } from './node/support/model_writer.js';
import { floats } from './node/support/models.js';

const LAYERS = 40;
const WIDTH = 4096;
const ROW_BYTES = 4 * WIDTH;

const [folder] = process.argv.slice(2);
const dataSet = join(folder, 'test_data_set_0');
mkdirSync(dataSet, { recursive: true });

// Only the last row of a weight is not zero, so a layer multiplies it by its input's last element.
// That is 1 throughout, and the layers' outputs add up to the sum of those rows.
const file = openSync(join(folder, 'weights.bin'), 'w');
const initializers: Record<string, ExternalTensor> = {};
const nodes: Uint8Array[] = [];
const results: string[] = [];
const sum = new Float32Array(WIDTH);
for (let layer = 0; layer < LAYERS; layer++) {
  const row = Float32Array.from(sum, (_, i) => 1 + (WIDTH - 1 - i) * layer);
  row.forEach((value, i) => (sum[i] += value));
  const offset = layer * WIDTH * ROW_BYTES;
  writeSync(file, bytesOf(row), 0, ROW_BYTES, offset + (WIDTH - 1) * ROW_BYTES);
  const external = { location: 'weights.bin', offset };
  initializers[`w${layer}`] = { type: 'float32', dims: [WIDTH, WIDTH], external };
  nodes.push(node('MatMul', [results.at(-1) ?? 'x', `w${layer}`], `h${layer}`));
  results.push(`h${layer}`);
}
nodes.push(node('Sum', results, 'y'));

const type = `float32[${WIDTH}]`;
const model = writeModel({ inputs: { x: type }, initializers, nodes, outputs: { y: type } });
writeFileSync(join(folder, 'model.onnx'), model);
writeFileSync(join(dataSet, 'input_0.pb'), encodeTensor(floats(...sum.map(() => 1)), 'x'));
writeFileSync(join(dataSet, 'output_0.pb'), encodeTensor(floats(...sum), 'y'));
