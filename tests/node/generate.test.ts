import assert from 'node:assert/strict';
import { describe, test } from 'node:test';

import { InferenceSession, type GenerateOptions } from 'sanderling';
import { fails, MODES, open } from './support/checks.js';
import { dice, tokensOf } from './support/decoders.js';
import { testDecoderFolders, testGenerating } from './support/generate_suite.js';
import { floats, scaleModel } from './support/models.js';

const CHANCES = [0.15, 0.5, 0.05, 0.3];

for (const [name, options] of MODES) describe(name, () => testGenerating(options));

testDecoderFolders({});

const squares = CHANCES.map((chance) => chance ** 2);
const SHARES: [GenerateOptions, weights: number[]][] = [
  [{}, CHANCES],
  [{ temperature: 0 }, [0, 1, 0, 0]],
  [{ temperature: 0.5 }, squares],
  [{ topK: 3 }, [0.15, 0.5, 0, 0.3]],
  [{ topP: 0.7 }, [0, 0.5, 0, 0.3]],
  [{ topK: 2, topP: 0.6 }, [0, 1, 0, 0]],
  // Soon every token has occurred, and all logits are negative.
  [{ repetitionPenalty: 2 }, squares],
];

for (const [options, weights] of SHARES) {
  test(`sampling with ${JSON.stringify(options)} gives each token its share`, async (t) => {
    const session = await open(t, dice(CHANCES), { worker: false });
    const tokens = await tokensOf(session, [0], { ...options, seed: 1, maxTokens: 2000 });
    const total = weights.reduce((sum, weight) => sum + weight);
    for (const [token, weight] of weights.entries()) {
      const share = tokens.filter((it) => it === token).length / tokens.length;
      // Three standard deviations.
      assert.ok(Math.abs(share - weight / total) <= (weight && 0.034), `${token}: ${share}`);
    }
  });
}

test('one seed gives one text, and no seed another each time', async (t) => {
  const session = await open(t, dice(CHANCES));
  const texts = [];
  for (const seed of [5, 5, 6, undefined, undefined]) {
    texts.push(String(await tokensOf(session, [0], { seed, temperature: 1, maxTokens: 60 })));
  }
  assert.equal(texts[0], texts[1]);
  assert.equal(new Set(texts).size, 4);
});

test('a penalty alone stays greedy', async (t) => {
  const session = await open(t, dice(CHANCES));
  const tokens = await tokensOf(session, [1], { repetitionPenalty: 10, maxTokens: 4 });
  assert.deepEqual(tokens, [3, 0, 2, 1]);
});

test('feeds supply what generate cannot make, and nothing that it does', async (t) => {
  const session = await open(t, dice(CHANCES, true));
  const run = (feeds = {}) => tokensOf(session, [0], { feeds, maxTokens: 2 });
  assert.deepEqual(await run({ bias: floats(0, 0, 9, 0) }), [2, 2]);
  assert.deepEqual(await run({ bias: floats(9, 0, 0, 0) }), [0, 0]);
  await fails(run, 'INVALID_INPUT', /cannot make the input "bias".*feeds/);
  const input_ids = { type: 'int64', dims: [1, 1], data: [0] };
  await fails(() => run({ input_ids }), 'INVALID_INPUT', /makes the input "input_ids" itself/);
});

test('a model that is no decoder has its ports listed, and goes on', async (t) => {
  const session = await open(t, scaleModel());
  await fails(() => tokensOf(session, [1], {}), 'UNSUPPORTED', /no input "input_ids".*"x".*"y"/);
  assert.equal((await session.run({ x: floats(2) })).y.data[0], 4);
});

test('wrong arguments are named', async (t) => {
  const session = await open(t, dice(CHANCES));
  const calls: [prompt: unknown, options: unknown, message: RegExp][] = [
    ['hello', {}, /prompt is .*not an array of token ids/],
    [[1.5], {}, /oken 0 of the prompt is 1\.5/],
    [[2 ** 32], {}, /oken 0 of the prompt is 4294967296/],
    [[0], 5, /options are/],
    [[0], { stopTokens: 2 }, /stopTokens/],
    [[0], { maxTokens: -1 }, /maxTokens is -1/],
    [[0], { topP: 0 }, /topP is 0/],
    [[0], { temperature: NaN }, /temperature is NaN/],
    [[0], { seed: '1' }, /seed/],
  ];
  for (const [prompt, options, message] of calls) {
    await fails(() => tokensOf(session, prompt as [], options as object), 'INVALID_INPUT', message);
  }
  assert.deepEqual(await tokensOf(session, BigInt64Array.of(2n) as never, { maxTokens: 1 }), [1]);
  assert.deepEqual(await tokensOf(session, [0], { maxTokens: 0 }), []);
});

test('releasing a session ends its generation', async () => {
  const session = await InferenceSession.create(dice(CHANCES));
  const text = session.generate([0]);
  await text.next();
  await session.release();
  await fails(() => Promise.all([text.next(), text.next()]), 'RELEASED', /released/);
});
