import assert from 'node:assert/strict';
import { test } from 'node:test';

import { Tensor } from 'sanderling';
import { open, valuesOf } from './support/checks.js';
import { node, writeModel, type Graph } from './support/model_writer.js';

const CHANCES = [
  [0.5, 0.25, 0.25],
  [0.125, 0.75, 0.125],
  [0.25, 0.25, 0.5],
];

/** A Whisper that is deaf and never ends: its logits follow from the last token. */
function whisper(): Uint8Array {
  const logits = (tokens: string) => node('Gather', ['table', tokens], 'logits');
  const encoder: Graph = {
    inputs: { features: 'float32[b,2]', start: 'int32[b,s]' },
    nodes: [logits('start')],
    outputs: { logits: '', features: '' },
  };
  const decoder: Graph = {
    inputs: { token: 'int32[b,1]' },
    nodes: [logits('token')],
    outputs: { logits: '' },
  };
  const inputs = ['sound', 'length', '', 'one', 'one', '', '', '', '', '', 'prompts'];
  const tokens = { eos_token_id: 9, pad_token_id: 9, no_speech_token_id: 1 };
  return writeModel({
    opsets: { 'com.microsoft': 1 },
    inputs: { length: 'int32[1]' },
    initializers: {
      table: new Tensor('float32', CHANCES.flat().map(Math.log), [3, 3]),
      sound: new Tensor('float32', [0, 0, 0, 0], [2, 2]),
      prompts: new Tensor('int32', [1, 0, 0, 1], [2, 2]),
      one: new Tensor('int32', [1]),
    },
    nodes: [
      node('com.microsoft:WhisperBeamSearch', inputs, ['tokens', '', '', '', 'silence'], {
        encoder,
        decoder,
        ...tokens,
      }),
    ],
    outputs: { tokens: '', silence: '' },
  });
}

const upTo = (length: number) => ({ length: new Tensor('int32', [length]) });

test('non_speech_probs is the chance that the first token is the one for silence', async (t) => {
  const { silence } = await (await open(t, whisper())).run(upTo(4));
  const errors = valuesOf(silence).map((chance, entry) => Number(chance) - CHANCES[entry][1]);
  assert.deepEqual(
    errors.map((error) => Math.abs(error) < 1e-6),
    [true, true],
  );
});

test('a search can be aborted between two tokens, and the next starts afresh', async (t) => {
  const session = await open(t, whisper());
  const running = session.run(upTo(1_000_000), { signal: AbortSignal.timeout(50) });
  await assert.rejects(running, { name: 'TimeoutError' });
  assert.deepEqual(valuesOf((await session.run(upTo(4))).tokens), [1, 0, 0, 0, 0, 1, 1, 1]);
});
