// Uses the demo's tab "Your model" as a visitor would.
import assert from 'node:assert/strict';
import { readFile } from 'node:fs/promises';
import { test } from 'node:test';

import { locate, ROOT } from '../../tools/locate.js';
import { choose, MARKUP, press, upload, visit } from './demo_support.js';

const DIGIT_MODEL = `${ROOT}web_demo/public/digits.onnx`;

test('a model is explained, profiled and raced, and markup in its names stays text', async (t) => {
  const page = await visit(t, 'Your model');
  const bytes = await readFile(DIGIT_MODEL, 'latin1');
  const name = MARKUP.padEnd('probabilities'.length, '_');
  await choose(
    page,
    upload(`${MARKUP}.onnx`, Buffer.from(bytes.replaceAll('probabilities', name), 'latin1')),
  );
  await page.getByRole('cell', { name }).waitFor();
  await page.getByRole('cell', { name: 'float32[1, 1, 28, 28]' }).waitFor();
  assert.ok((await page.locator('.graph circle').count()) >= 5);
  assert.ok((await page.locator('.rules li').count()) > 0);

  await press(page, 'Profile');
  await page.locator('#profile .label', { hasText: 'Conv' }).first().waitFor();
  await press(page, 'Race');
  await page.getByText('The outputs agree').waitFor();
  assert.equal(await page.locator('#model img').count(), 0);
});

test('a visitor without a model can open the digit network', async (t) => {
  const page = await visit(t, 'Your model');
  await press(page, 'Open the digit network');
  await page.getByRole('cell', { name: 'probabilities' }).waitFor();
});

test('free dimensions can be set', async (t) => {
  const page = await visit(t, 'Your model');
  await choose(page, `${locate('model', 'minilm_shapes')}/model.onnx`);
  await page.getByLabel('sequence_length').fill('9');
  await press(page, 'Profile');
  await page.getByText('One run takes').waitFor();
  // MiniLM knows 512 positions.
  await page.getByLabel('sequence_length').fill('600');
  await press(page, 'Profile');
  assert.match(await page.getByRole('alert').innerText(), /600/);
});

test("a bad file or missing external data gives the engine's message", async (t) => {
  const page = await visit(t, 'Your model');
  await choose(page, upload('page.onnx', Buffer.from('<!doctype html><title>Not found</title>')));
  assert.match(await page.getByRole('alert').innerText(), /ONNX/);

  const graph = `${ROOT}web_demo/public/resnet18.onnx`;
  await choose(page, graph);
  await page.getByRole('alert').getByText('model.safetensors').waitFor();
  await choose(page, [graph, locate('hub', 'timm/resnet18.a1_in1k', 'main', 'model.safetensors')]);
  await page.getByRole('cell', { name: 'evidence' }).waitFor();
});
