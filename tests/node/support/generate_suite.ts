// What `generate` must do on every provider.
import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { basename } from 'node:path';
import { test, type TestContext } from 'node:test';

import type { SessionOptions } from 'sanderling';
import type { TensorLike } from '../../../js/element_types.js';
import { elementsOf } from '../../../js/formats/elements.js';
import { readDataSets, readTolerance } from '../../../js/testing/test_case.js';
import { MODEL_FOLDERS } from '../../model_folders.js';
import { fails, open, readFrom } from './checks.js';
import { decodeByHand, llama, POSITIONS, promptOf, tokensOf, VOCABULARY } from './decoders.js';
import { writeModel } from './model_writer.js';

const MODEL = writeModel(llama());

export function testGenerating(options: SessionOptions): void {
  async function openBoth(t: TestContext) {
    const [session, reference] = [await open(t, MODEL, options), await open(t, MODEL)];
    const check = async (prompt: number[], maxTokens: number, reuse = true) => {
      const tokens = await tokensOf(session, prompt, { maxTokens, reuse });
      assert.deepEqual(tokens, await decodeByHand(reference, prompt, maxTokens));
      return tokens;
    };
    return { session, reference, check };
  }

  test('prompts of one token, of one piece and of several give the tokens of plain runs', async (t) => {
    const { check } = await openBoth(t);
    for (const length of [1, 2, 40, 258, 530]) await check(promptOf(length, length), 4, false);
  });

  test('the cache grows under a long text', async (t) => {
    const tokens = await (await openBoth(t)).check(promptOf(50), 150);
    assert.ok(new Set(tokens).size > 20);
  });

  test('a turn may extend, repeat, shorten or replace the last one', async (t) => {
    const { check } = await openBoth(t);
    const opening = promptOf(20);
    const chat = [...opening, ...(await check(opening, 5)), ...promptOf(6, 3)];
    for (const prompt of [chat, chat, [...chat.slice(0, 9), 7, 7], promptOf(12, 4)]) {
      await check(prompt, 3);
    }
  });

  test('generations and runs may take turns on one session', async (t) => {
    const { session, check } = await openBoth(t);
    const [tokens, , byRuns] = await Promise.all([
      check(promptOf(9), 6),
      check(promptOf(5, 3), 8),
      decodeByHand(session, promptOf(9), 6),
    ]);
    assert.deepEqual(byRuns, tokens);
  });

  test('a stop token, leaving the loop and a signal each end it, and no more', async (t) => {
    const { session, check } = await openBoth(t);
    const prompt = promptOf(10);
    const tokens = await check(prompt, 6);
    const before = tokens.slice(0, tokens.indexOf(tokens[4]));
    assert.deepEqual(await tokensOf(session, prompt, { stopTokens: [tokens[4]] }), before);
    for await (const token of session.generate(prompt)) if (token === tokens[2]) break;

    const controller = new AbortController();
    const text = session.generate(prompt, { signal: controller.signal });
    await text.next();
    controller.abort();
    await assert.rejects(text.next(), { name: 'AbortError' });

    const early = new AbortController();
    const reading = session.generate(promptOf(500, 5), { signal: early.signal }).next();
    early.abort();
    await assert.rejects(reading, { name: 'AbortError' });
    await check([...prompt, ...tokens], 3);
  });

  test('a bad prompt is named, and the session goes on', async (t) => {
    const { session, check } = await openBoth(t);
    const refuses = (prompt: number[], message: RegExp) =>
      fails(() => tokensOf(session, prompt, {}), 'INVALID_INPUT', message);
    await refuses([], /prompt is empty/);
    await refuses([1, VOCABULARY], /oken 1 of the prompt is 300.*vocabulary of 300/);
    await refuses([-1], /is -1.*vocabulary/);
    await refuses(promptOf(POSITIONS + 1), /601 tokens.*limit is 600/);
    await refuses(promptOf(POSITIONS - 2), /601 tokens.*limit is 600/);
    await check(promptOf(3), 3);
  });
}

/** The data sets of a decoder's folder are the steps of one text, with onnxruntime's logits. */
export function testDecoderFolders(options: SessionOptions): void {
  const isDecoder = (model: string) =>
    existsSync(model) && ['input_ids', 'present.'].every((it) => readFileSync(model).includes(it));
  for (const folder of MODEL_FOLDERS.filter((folder) => isDecoder(`${folder}/model.onnx`))) {
    test(`${basename(folder)} generates the likeliest token of each step`, async (t) => {
      const session = await open(t, `${folder}/model.onnx`, options);
      const { scaled = 1e-4 } = await readTolerance(readFrom(folder));
      const text: number[] = [];
      for (const { inputs, outputs } of await readDataSets(readFrom(folder), session)) {
        const [ids, logits] = [inputs.input_ids, outputs.logits] as TensorLike[];
        text.push(...Array.from(ids.data as BigInt64Array, Number));
        const scores = Array.from(elementsOf(logits), Number).slice(-logits.dims[2]);
        const [token] = await tokensOf(session, text, { maxTokens: 1 });
        const shortfall = Math.max(...scores) - scores[token];
        assert.ok(shortfall <= scaled * Math.max(...scores.map(Math.abs)), `off by ${shortfall}`);
      }
      const cached = await tokensOf(session, text, { maxTokens: 40 });
      assert.equal(cached.length, 40);
    });
  }
}
