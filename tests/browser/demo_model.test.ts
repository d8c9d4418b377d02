// Uses the demo's tab "Your model" as a visitor would.
import assert from 'node:assert/strict';
import { readFile } from 'node:fs/promises';
import { test } from 'node:test';

import type { ElementType, TensorData } from '../../js/element_types.js';
import { encodeNpy } from '../../js/formats/npy.js';
import { ROOT } from '../../tools/locate.js';
import {
  drop,
  errorOf,
  folderOf,
  model,
  open,
  opened,
  race,
  run,
  setSizes,
  visitWith,
} from './demo_model_support.js';
import {
  assertFocused,
  assertInView,
  choose,
  MARKUP,
  PHONE,
  press,
  upload,
  visit,
} from './demo_support.js';

const SUM = model(`sum (float[n] a, float[n] b) => (float[n] total) { total = Add(a, b) }`);
const DETECTOR = model(`
  detector (float[?, 3, ?, ?] picture) => (float[?, 3, ?, ?] map) {
    wide = Concat<axis = 1>(picture, picture)
    pooled = MaxPool<kernel_shape = [32, 32], strides = [32, 32]>(wide)
    map = Softmax<axis = 1>(pooled)
  }`);
// It counts to its input, a step at a time.
const COUNTER = model(`
  counter (int64 steps) => (float count) <float zero = {0}, float one = {1}> {
    count = Loop(steps, , zero) <body = step (int64 i, bool go, float x) => (bool on, float y) {
      on = Identity(go)
      y = Add(x, one)
    }>
  }`);
const EXTERNAL = model(`
  external (float[1] x) => (float[2] y) <float[2] w = ["location": "weights/w.bin"]> {
    y = Mul(x, w)
  }`);
const WEIGHTS = Buffer.from(Float32Array.of(3, 5).buffer);

test('a model is explained, run and raced, and markup in its names stays text', async (t) => {
  const page = await visit(t, 'Your model');
  const bytes = await readFile(`${ROOT}web_demo/public/digits.onnx`, 'latin1');
  const name = MARKUP.padEnd('probabilities'.length, '_');
  await open(
    page,
    Buffer.from(bytes.replaceAll('probabilities', name), 'latin1'),
    `${MARKUP}.onnx`,
  );
  assert.match(await page.locator('#inputs').innerText(), /picture float32\[1, 1, 28, 28\]/);
  assert.ok((await page.locator('.graph circle').count()) >= 5);
  assert.ok((await page.locator('.rules li').count()) > 0);

  const result = await run(page);
  assert.ok(result.includes(`${name} float32[1, 10]`), result);
  assert.match(result, /Made-up inputs: picture \[1, 1, 28, 28\]\. .* the values mean nothing/);
  assert.match(result, /mean 0\.1, largest/);
  assert.match(result, /Conv × 3/);
  assert.match(await race(page), /The outputs agree/);
  assert.equal(await page.locator('#model img').count(), 0);
});

test('outputs of every kind show their real shapes and values', async (t) => {
  const page = await visitWith(
    t,
    model(`
      kinds (float16[2, n] x, string[1] word, bool flag)
        => (float16[?, ?] root, seq(map(int64, float)) scores, string[1] same, bool other) {
        root = Sqrt(x)
        wide = Cast<to = 1>(x)
        scores = ai.onnx.ml.ZipMap<classlabels_int64s = [7, 8]>(wide)
        same = Identity(word)
        other = Not(flag)
      }`),
  );
  await setSizes(page, { n: 2 });
  await page.getByLabel('Values of x').fill('[[0.25, 4], [9, -1]]');
  await page.getByLabel('Values of word').fill(MARKUP);
  const result = await run(page);
  assert.match(result, /x \[2, 2\], typed; word \[1\], typed; flag \[\], made up\.\n/);
  assert.match(result, /root float16\[2, 2\]\s+0.5, 2, 3, NaN\s+Least 0.5, mean 1.833, largest 3/);
  assert.match(result, /largest 3 at \[1, 0\]\. NaN: 1\./);
  assert.match(result, /scores sequence of 2\s+\[7: 0.25, 8: 4\], …/);
  assert.match(result, /same string\[1\]\s+"<img src=x>"\s+other bool\[\]\s+1/);

  await page.getByLabel('Values of x').fill('1 2 3');
  assert.match(await run(page), /^3 values cannot be repeated to fill "x"/);
  await page.getByLabel('Values of x').fill('one');
  assert.match(await run(page), /^"x" takes values of type float16, and "one" is none/);
  assert.equal(await page.locator('#outputs').count(), 0, 'the old result stays under the error');
});

test('an input comes from a .npy file, whose sizes the others follow', async (t) => {
  const npy = (type: ElementType, data: TensorData) => encodeNpy({ type, dims: [3], data });
  const folder = await folderOf(t, {
    'b.npy': npy('float32', Float32Array.of(1, 2, 3)),
    'doubles.npy': npy('float64', Float64Array.of(0.5, 2, 3)),
    'whole.npy': npy('int32', Int32Array.of(1, 2, 3)),
    'short.npy': npy('float32', Float32Array.of(1, 2)),
    'text.npy': Buffer.from('no array at all'),
  });
  const page = await visitWith(t, SUM);
  await drop(page, `${folder}/b.npy`);
  await page.locator('#inputs li', { hasText: /^b .*b\.npy/ }).waitFor();
  await page.getByLabel('Values of a').fill('10');
  assert.match(await run(page), /b \[3\], from b.npy[^]*11, 12, 13/);

  const chooser = page.waitForEvent('filechooser');
  await press(page, 'File for a');
  await (await chooser).setFiles(`${folder}/whole.npy`);
  assert.match(await errorOf(page), /holds int32\[3\], but "a" takes float32\[n\]/);
  await drop(page, `${folder}/text.npy`);
  await page.getByText('text.npy cannot be read: it is not in the .npy format.').waitFor();
  await drop(page, `${folder}/short.npy`);
  await page.getByText('its 8 bytes do not make a float32[3]').waitFor();
  await press(page, 'Remove the file of b');
  await drop(page, `${folder}/doubles.npy`);
  await page.getByLabel('Values of b').fill('1');
  await page.getByText('doubles.npy').waitFor();
  assert.match(await run(page), /a \[3\], from doubles.npy; b \[3\], typed[^]*1.5, 3, 4/);
});

test('an input comes from a picture, in the range and the order that are chosen', async (t) => {
  const page = await visitWith(
    t,
    model(`
      colour (float[1, height, width, 3] photo) => (float[3] mean) <int64[3] axes = {0, 1, 2}> {
        mean = ReduceMean<keepdims = 0>(photo, axes)
      }`),
  );
  const png = await page.evaluate(() => {
    const canvas = Object.assign(document.createElement('canvas'), { width: 30, height: 20 });
    const pixels = new Uint8ClampedArray(30 * 20 * 4).map((_, at) => [255, 51, 0, 255][at % 4]);
    canvas.getContext('2d')?.putImageData(new ImageData(pixels, 30), 0, 0);
    return canvas.toDataURL().split(',')[1];
  });
  const folder = await folderOf(t, {
    'orange.png': Buffer.from(png, 'base64'),
    'bad.png': WEIGHTS,
  });
  await drop(page, `${folder}/bad.png`);
  assert.match(await errorOf(page), /^bad.png cannot be read/);
  await drop(page, `${folder}/orange.png`);
  await page.getByLabel('Range').waitFor();
  await setSizes(page, { height: 8, width: 16 });
  assert.match(await run(page), /photo \[1, 8, 16, 3\], from orange.png[^]*\n1, 0.2, 0\n/);
  await page.getByLabel('Range').selectOption('0 to 255');
  await page.getByLabel('Channels').selectOption('BGR');
  assert.match(await run(page), /\n0, 51, 255\n/);
  assert.match(await race(page), /made up, since onnxruntime-web takes no picture[^]*agree/);
});

test('each unnamed size has a field of its own', async (t) => {
  const page = await visitWith(
    t,
    model(`
      voice (float[?, ?] input, float[2, ?, 4] state, int64 sr)
        => (float[?, ?] echo, float[2, ?, 4] next, int64 rate) {
        echo = Neg(input)
        next = Relu(state)
        rate = Identity(sr)
      }`),
  );
  await setSizes(page, { 'input[1]': 576 });
  assert.match(await run(page), /echo float32\[1, 576\][^]*next float32\[2, 1, 4\][^]*\n16000\n/);
});

test('a detector and a decoder run with the sizes that are offered', async (t) => {
  const page = await visitWith(t, DETECTOR);
  assert.match(await run(page), /picture \[1, 3, 224, 224\][^]*map float32\[1, 6, 7, 7\]/);

  const cache = (rows: string) => `float[batch_size, 2, ${rows}_sequence_length, kv_cache_dim]`;
  const decoder = model(`
    decoder (int64[batch_size, sequence_length] input_ids,
             int64[batch_size, total_sequence_length] attention_mask,
             ${cache('past')} past_key, ${cache('past')} past_value)
      => (float[batch_size, sequence_length, 32] logits,
          ${cache('total')} present_key, ${cache('total')} present_value)
      <float[2, 32] table = {${Array(64).fill(0.5)}}, int64[1] axes = {1}, int32 one = {1}> {
      x = Gather(table, input_ids)
      mask = Cast<to = 6>(attention_mask)
      lengths = ReduceSum<keepdims = 0>(mask, axes)
      last = Sub(lengths, one)
      total = ReduceMax<keepdims = 0>(lengths)
      logits, present_key, present_value = com.microsoft.GroupQueryAttention
        <num_heads = 2, kv_num_heads = 2>(x, x, x, past_key, past_value, last, total)
    }`);
  await open(page, decoder, 'decoder.onnx');
  assert.match(await run(page), /past_key \[1, 2, 0, 16\][^]*present_key float32\[1, 2, 32, 16\]/);
});

test('every node has a time and its whole name, and the times add up by operator', async (t) => {
  const path = '/encoder/layers/attention/self/projection/of/the/queries/and/keys';
  const nodes = Array.from({ length: 20 }, (_, index) => {
    const op = index < 15 ? 'Softmax' : 'Hardmax';
    return `["${path}/${index}"] x${index + 1} = ${op}<axis = ${index % 2}>(x${index})`;
  });
  const chain = model(`chain (float[8, 8] x0) => (float[8, 8] x20) { ${nodes.join('\n')} }`);
  const page = await visitWith(t, chain, { viewport: PHONE });
  // Node 7 is the slowest, except in the first and the last runs, which are also the quickest.
  await page.evaluate(`import('sanderling').then(({ InferenceSession: { prototype } }) => {
    const { profile } = prototype;
    let taken;
    let runs = 0;
    prototype.profile = async function (...given) {
      taken ??= await profile.apply(this, given);
      const isOdd = ++runs === 1 || runs === 200;
      const timeOf = ({ name }) => (name.endsWith(isOdd ? '/3' : '/7') ? 6 : 1);
      const nodes = taken.nodes.map((node) => ({ ...node, milliseconds: timeOf(node) }));
      return { ...taken, nodes, milliseconds: isOdd ? 24 : 25 };
    };
  })`);
  const result = await run(page);
  assert.match(result, /Softmax × 15\s+20.00 ms · 80%\s+Hardmax × 5\s+5.00 ms · 20%/);
  await page.getByText('14 more nodes').click();
  const rows = await page.locator('.nodes li').allInnerTexts();
  assert.equal(rows.length, 20);
  assert.match(rows[0], new RegExp(`6.00 ms · 24%\\s+${path}/7 · on \\[8, 8\\]`));
  const cut = await page
    .locator('.nodes code, html')
    .evaluateAll((all) => all.filter((each) => each.scrollWidth > each.clientWidth).length);
  assert.equal(cut, 0);
});

test("the memory that a profile shows is that run's own", async (t) => {
  const page = await visitWith(t, DETECTOR);
  const megabytes: number[] = [];
  for (const side of [224, 1280, 224]) {
    await setSizes(page, { 'picture[2]': side, 'picture[3]': side });
    megabytes.push(Number(/([\d.]+) MB/.exec(await run(page))?.[1]));
  }
  const [first, large, again] = megabytes;
  assert.ok(first > 0 && large > 10 * first && again === first, megabytes.join());
});

test('the making of a large input can be cancelled, and one too large is refused', async (t) => {
  const page = await visitWith(t, SUM);
  await setSizes(page, { n: 3e9 });
  assert.match(await run(page), /^"a" would be float32\[3000000000\], which is too large/);

  // With the page's timers stopped, work that yields to them stays unfinished.
  await page.clock.install({ time: 0 });
  await page.clock.pauseAt(60_000);
  await setSizes(page, { n: 5e7 });
  await press(page, 'Run and profile');
  await page.getByText('Making up "a"').waitFor();
  await press(page, 'Cancel');
  await page.getByText('Cancelled.').waitFor();
  await page.clock.resume();
  await setSizes(page, { n: 2 });
  assert.match(await run(page), /total float32\[2\]/);
});

test('external data may come with its model, after it or before it', async (t) => {
  const page = await visit(t, 'Your model');
  const weights = upload('w.bin', WEIGHTS);
  await choose(page, [upload('together.onnx', EXTERNAL), weights]);
  await opened(page, 'together.onnx');

  await choose(page, upload('after.onnx', EXTERNAL));
  assert.match(await errorOf(page), /^after.onnx keeps its weights in weights\/w.bin\. Choose or/);
  await choose(page, upload('w.bin', WEIGHTS.subarray(4)));
  await page.getByRole('alert').getByText('too short').waitFor();
  await choose(page, weights);
  await opened(page, 'after.onnx');

  await choose(page, weights);
  assert.match(await errorOf(page), /ONNX/);
  await open(page, EXTERNAL, 'before.onnx');
  await page.getByLabel('Values of x').fill('2');
  assert.match(await run(page), /\n6, 10\n/);
});

test('a folder dropped beside the card gives its models, each with its own data', async (t) => {
  const folder = await folderOf(t, {
    'repository/README.md': Buffer.from('# A model'),
    'repository/full/model.onnx': EXTERNAL,
    'repository/full/weights/w.bin': WEIGHTS,
    'repository/halved/model.onnx': EXTERNAL,
    'repository/halved/weights/w.bin': Buffer.from(Float32Array.of(1.5, 2.5).buffer),
    'repository/unfinished/model.onnx': EXTERNAL,
    'empty/.hidden': WEIGHTS,
  });
  const page = await visit(t, 'Your model');
  await drop(page, `${folder}/empty`);
  assert.equal(await errorOf(page), 'The folder empty holds no files.');
  await drop(page, `${folder}/repository`);
  await opened(page, 'repository/full/model.onnx');
  assert.match(await race(page), /The outputs agree/);

  await page.getByLabel('Which model?').selectOption('repository/halved/model.onnx');
  await opened(page, 'halved');
  await page.getByLabel('Values of x').fill('2');
  assert.match(await run(page), /\n3, 5\n/);
  await page.getByLabel('Which model?').selectOption('repository/unfinished/model.onnx');
  assert.match(await errorOf(page), /keeps its weights in weights\/w.bin/);
});

test("a bad file gives the engine's message, and a visitor can open the digit network", async (t) => {
  const page = await visit(t, 'Your model');
  await choose(page, upload('page.onnx', Buffer.from('<!doctype html><title>Not found</title>')));
  assert.match(await errorOf(page), /ONNX/);
  await press(page, 'Open the digit network');
  await opened(page, 'digits.onnx');
});

test('a cancelled race stops onnxruntime-web, and leaves nothing under the next model', async (t) => {
  const page = await visitWith(t, COUNTER);
  // onnxruntime-web gets far more steps than it could ever count.
  await page.evaluate(`{
    const { postMessage } = Worker.prototype;
    Worker.prototype.postMessage = function (message, ...others) {
      if (message?.kind === 'run' && message.feeds?.steps) message.feeds.steps.data[0] = 2n ** 60n;
      postMessage.call(this, message, ...others);
    };
  }`);
  for (const stop of [() => press(page, 'Cancel'), () => open(page, SUM, 'next.onnx')]) {
    const started = page.waitForEvent('worker', (worker) => worker.url().startsWith('blob:'));
    await press(page, 'Race');
    const worker = await started;
    const ended = new Promise((resolve) => worker.once('close', resolve));
    await page.getByText('Running onnxruntime-web').waitFor();
    await stop();
    await ended;
    assert.equal(await page.locator('#race').innerText(), '');
  }
  assert.match(await race(page), /inputs: a \[1\][^]*The outputs agree/);
});

test('a race says which outputs differ, by how much and why', async (t) => {
  // The noise stands for the last bits in which two engines differ.
  const quantised = model(`
    quantised (float[4096] x) => (float[4096] same, float[4096] rounded) {
      same = Neg(x)
      noise = RandomUniformLike<high = 0.001>(x)
      near = Add(x, noise)
      bytes, scale, zero = DynamicQuantizeLinear(near)
      rounded = DequantizeLinear(bytes, scale, zero)
    }`);
  const result = await race(await visitWith(t, quantised));
  assert.match(result, /Outputs that differ: 1 of 2\s+rounded float32\[4096\]/);
  assert.match(
    result,
    /widest gap is 0\.00\d+, among values as large as [\d.]+\. .* is (0\.9999|1)/,
  );
  assert.match(result, /This model is quantised/);
});

test('on a phone, Cancel, errors and results are in view, and the focus is kept', async (t) => {
  const page = await visit(t, 'Your model', { viewport: PHONE });
  const button = page.getByRole('button', { name: 'Run and profile' });
  /** By keyboard, with the button at the window's lower edge. */
  async function start(steps: string) {
    await page.getByLabel('Values of steps').fill(steps);
    await button.focus();
    await button.evaluate((it) => it.scrollIntoView({ block: 'end' }));
    await page.keyboard.press('Enter');
  }
  await choose(page, upload('page.onnx', Buffer.from('no model')));
  await assertInView(page.getByRole('alert'));
  await open(page, COUNTER);
  await assertInView(button);

  await start('1000000000000');
  const cancel = page.getByRole('button', { name: 'Cancel' });
  await assertInView(cancel);
  await cancel.press('Enter');
  await page.getByText('Cancelled.').waitFor();
  await assertFocused(button);
  await start('many');
  await assertInView(page.getByRole('alert'));
  await start('3');
  await assertInView(page.getByText('One run takes'));
  await assertInView(page.locator('#outputs'));
});

test('where there is a GPU the model moves to it, and keeps its inputs', async (t) => {
  const square = model(`square (float[n, n] x) => (float[n, n] y) { y = MatMul(x, x) }`);
  const page = await visitWith(t, square, { webgpu: true });
  await setSizes(page, { n: 2 });
  await page.getByLabel('Values of x').fill('1 2 3 4');
  assert.match(await run(page), /on (one|\d) thread[^]*7, 10, 15, 22/);
  await page.locator('#provider').getByText('GPU').click();
  assert.match(await run(page), /on the GPU[^]*7, 10, 15, 22/);
  assert.match(await race(page), /Sanderling on the GPU and onnxruntime-web on the CPU[^]*agree/);
});
