// Published decoders as their tools export them, which takes too long for `npm test`.
import assert from 'node:assert/strict';
import { readFileSync, statSync } from 'node:fs';
import { test, type TestContext } from 'node:test';

import { Tensor, type SessionOptions } from 'sanderling';
import { GpuCounter } from '../../tools/gpu/counter.js';
import { locate } from '../../tools/locate.js';
import { IN_PLACE, useDevice } from '../gpu/support/devices.js';
import { fails, open } from '../node/support/checks.js';
import { tokensOf } from '../node/support/decoders.js';

/** What PyTorch or native onnxruntime generates. */
function recordOf(folder: string): { source: number[]; prompt: number[]; tokens: number[] } {
  return JSON.parse(readFileSync(`${folder}/generation.json`, 'utf8'));
}

const whisperFile = (name: string) =>
  locate('hub', 'Xenova/whisper-tiny', 'main', `onnx/${name}.onnx`);

/** Each gives the folder of its record, its decoder, and its feeds. */
const DECODERS: Record<string, (t: TestContext) => Promise<[string, string, object?]>> = {
  async SmolLM2() {
    const folder = locate('decoder', 'smollm2_fp16');
    return [folder, `${folder}/model.onnx`];
  },
  async distilgpt2() {
    const folder = locate('decoder', 'distilgpt2_optimum');
    return [folder, `${folder}/model.onnx`];
  },
  async T5(t) {
    const folder = locate('decoder', 't5_small_optimum');
    const { source } = recordOf(folder);
    const input_ids = new Tensor('int64', source, [1, source.length]);
    const attention_mask = new Tensor('int64', Array(source.length).fill(1), input_ids.dims);
    const encoder = await open(t, `${folder}/encoder_model.onnx`);
    const { last_hidden_state } = await encoder.run({ input_ids, attention_mask });
    const feeds = {
      encoder_hidden_states: last_hidden_state,
      encoder_attention_mask: attention_mask,
    };
    return [folder, `${folder}/decoder_model_merged.onnx`, feeds];
  },
  async Whisper(t) {
    const folder = locate('decoder', 'whisper_tiny');
    const sound = new Float32Array(
      Uint8Array.from(readFileSync(`${folder}/encoder_input.bin`)).buffer,
    );
    const encoder = await open(t, whisperFile('encoder_model'));
    const { last_hidden_state } = await encoder.run({
      input_features: new Tensor(sound, [1, 80, 3000]),
    });
    return [
      folder,
      whisperFile('decoder_model_merged'),
      { encoder_hidden_states: last_hidden_state },
    ];
  },
};

const PROVIDERS: [string, SessionOptions, most: number][] = [
  ['the CPU', {}, 32],
  ['the GPU', IN_PLACE, 4],
];

for (const [name, prepare] of Object.entries(DECODERS)) {
  for (const [provider, options, most] of PROVIDERS) {
    test(`${name} gives the recorded tokens on ${provider}, afresh and from its cache`, async (t) => {
      const [folder, model, feeds] = await prepare(t);
      const session = await open(t, model, options);
      const { prompt, tokens: all } = recordOf(folder);
      const tokens = all.slice(0, most);
      for (const known of [0, tokens.length / 2]) {
        const rest = tokens.slice(Math.floor(known));
        const text = [...prompt, ...tokens.slice(0, known)];
        assert.deepEqual(
          await tokensOf(session, text, { feeds: { ...feeds }, maxTokens: rest.length }),
          rest,
        );
      }
    });
  }
}

test('a text past the learnt positions of distilgpt2 is explained', async (t) => {
  const session = await open(t, `${locate('decoder', 'distilgpt2_optimum')}/model.onnx`);
  const tooLong = () => tokensOf(session, Array(1030).fill(13), {});
  await fails(tooLong, 'OPERATOR_FAILED', /past the model's limit/);
  assert.equal((await tokensOf(session, [13], { maxTokens: 1 })).length, 1);
});

for (const name of ['smollm2_int4', 'smollm2_q4f16']) {
  test(`a step of ${name} is one submit, and its weights do not rest in wasm memory`, async (t) => {
    await useDevice(t);
    const counter = new GpuCounter();
    t.after(() => counter.stop());
    const folder = locate('decoder', name);
    const { prompt, tokens } = recordOf(folder);
    const growths = t.mock.method(WebAssembly.Memory.prototype, 'grow');
    const text = (await open(t, `${folder}/model.onnx`, IN_PLACE)).generate(prompt);
    for (const token of tokens.slice(0, 3)) assert.equal((await text.next()).value, token);
    const step = await counter.during(() => text.next());
    const heap = (growths.mock.calls[0].this as WebAssembly.Memory).buffer.byteLength;
    const file = statSync(`${folder}/model.onnx.data`).size;
    t.diagnostic(JSON.stringify({ ...step, heap, file }));
    assert.deepEqual([step.submits, step.readBacks, step.pipelines], [1, 1, 0]);
    assert.ok(step.dispatches <= 220 && heap < file / 2);
  });
}
