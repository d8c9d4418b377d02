// Compares the engine with the wasm of onnxruntime-web itself.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';

import * as peer from 'onnxruntime-web';
import { InferenceSession, Tensor } from 'sanderling';
import { locate, ROOT } from '../../tools/locate.js';
import { open } from './support/checks.js';
import { node, writeModel, type Graph } from './support/model_writer.js';

peer.env.wasm.numThreads = 1;
peer.env.logLevel = 'fatal';

// Its wasm is built from the same table of CPU kernels, but cannot be asked for it.
const LIST_KERNELS = `
from onnxruntime.capi._pybind_state import get_all_opkernel_def
for kernel in get_all_opkernel_def():
    if kernel.provider == "CPUExecutionProvider":
        print(kernel.domain, kernel.op_name, kernel.version_range[0])`;

/** The latest version of each operator, by `domain:name`. */
function nativeKernels(): Map<string, number> {
  const lines = execFileSync(locate('onnxruntime-python'), ['-c', LIST_KERNELS], {
    encoding: 'utf8',
  });
  const kernels = new Map<string, number>();
  for (const line of lines.trimEnd().split('\n')) {
    const [domain, name, version] = line.split(' ');
    const op = domain ? `${domain}:${name}` : name;
    kernels.set(op, Math.max(kernels.get(op) ?? 0, Number(version)));
  }
  return kernels;
}

/** A node without operands. It is invalid, but the message tells whether its operator is known. */
function bareNode(op: string, version: number): Uint8Array {
  const [, domain = ''] = op.split(':').reverse();
  const opsets = { [domain]: version };
  return writeModel({ opsets, nodes: [node(op, [], 'y')], outputs: { y: 'float32' } });
}

function complaintOf(loading: Promise<{ release(): Promise<void> }>): Promise<string> {
  return loading.then((session) => session.release().then(() => ''), String);
}

function listedInTheManual(): string[] {
  const page = readFileSync(`${ROOT}docs/migration.md`, 'utf8');
  const section = page.split('\n## Operators that are refused\n')[1].split('\n## ')[0];
  const cells = Array.from(section.matchAll(/^\| (`.*?) \|/gm), ([, cell]) => cell);
  return cells.flatMap((cell) => cell.replaceAll('`', '').split(', '));
}

test('every operator of the peer runs, or the manual lists it', async () => {
  const kernels = nativeKernels();
  assert.ok(kernels.size > 250);
  const refused = [];
  for (const [op, version] of kernels) {
    // Only x86 registers these.
    if (op.startsWith('com.microsoft.nchwc:')) continue;
    const model = bareNode(op, version);
    const ours = await complaintOf(InferenceSession.create(model, { worker: false }));
    if (!/unsupported operator|the latest supported is/.test(ours)) continue;
    const theirs = await complaintOf(peer.InferenceSession.create(model));
    if (!/is not a registered function|No Op registered/.test(theirs)) refused.push(op);
  }
  const names = refused.map((op) => op.replace('com.microsoft:', ''));
  assert.deepEqual(names.sort(), listedInTheManual().sort());
});

/** Samples two sequences from a decoder whose logits follow from the last token. */
function samplingModel(attributes: Record<string, number>): Uint8Array {
  const scores = Float32Array.from({ length: 81 }, (_, index) => Math.sin(index * index));
  const decoder: Graph = {
    inputs: {
      input_ids: 'int32[b,s]',
      position_ids: 'int32[b,s]',
      attention_mask: 'int32[b,all]',
      past_0: 'float32[2,b,1,p,1]',
    },
    initializers: { table: new Tensor(scores, [9, 9]) },
    nodes: [node('Gather', ['table', 'input_ids'], 'logits'), node('Neg', ['past_0'], 'present_0')],
    outputs: { logits: 'float32[b,s,9]', present_0: 'float32[2,b,1,p,1]' },
  };
  const inputs = ['prompt', 'length', '', '', '', '', '', '', 'seed'];
  const search = { decoder, eos_token_id: 99, pad_token_id: 0, ...attributes };
  return writeModel({
    opsets: { 'com.microsoft': 1 },
    inputs: { seed: 'int32[1]' },
    initializers: {
      prompt: new Tensor('int32', [1, 2], [2, 1]),
      length: new Tensor('int32', [12]),
    },
    nodes: [node('com.microsoft:Sampling', inputs, 'tokens', search)],
    outputs: { tokens: 'int32[2,12]' },
  });
}

test('a seed makes Sampling draw the tokens that the peer draws', async (t) => {
  const settings: Record<string, number>[] = [
    { top_p: 0.99 },
    { top_p: 0.6, temperature: 1.5 },
    { top_p: 0.3, min_tokens_to_keep: 3 },
    { top_p: 0.6, custom: 1 },
  ];
  for (const attributes of settings) {
    const model = samplingModel(attributes);
    const [ours, theirs] = [await open(t, model), await peer.InferenceSession.create(model)];
    const drawn = new Set<string>();
    for (const number of [0, 1, 2, 12345]) {
      const seed = Int32Array.of(number);
      const { tokens } = await ours.run({ seed: new Tensor(seed) });
      const expected = await theirs.run({ seed: new peer.Tensor(seed) });
      assert.deepEqual(tokens.data, expected.tokens.data, JSON.stringify([attributes, number]));
      drawn.add(tokens.data.join());
    }
    assert.ok(drawn.size > 2);
    await theirs.release();
  }
});
