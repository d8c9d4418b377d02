// Uses each tab of the demo as a visitor would. The test plays Hugging Face, from its cache.
import assert from 'node:assert/strict';
import { readFile } from 'node:fs/promises';
import { after, before, test, type TestContext } from 'node:test';

import type { Browser, Page, Route } from 'playwright-core';

import { launchChromium } from '../../tools/web/browsers.js';
import { buildDemo } from '../../tools/web/demo_site.js';
import { locate, ROOT } from '../../tools/locate.js';
import { serveFolders, type StaticServer } from '../../tools/web/static_server.js';

const DIGIT_MODEL = `${ROOT}web_demo/public/digits.onnx`;
const MARKUP = '<img src=x>';

let browser: Browser;
let server: StaticServer;

before(async () => {
  server = await serveFolders({ '/': await buildDemo() }, { isolated: true });
  browser = await launchChromium();
});
after(() => Promise.all([browser.close(), server.close()]));

function serveFromHub(route: Route): Promise<void> {
  const [, ...names] = /co\/(.+)\/resolve\/(\w+)\/(.+)/.exec(route.request().url()) ?? [];
  const headers = { 'Access-Control-Allow-Origin': '*' };
  return route.fulfill({ path: locate('hub', ...names), headers });
}

/** Opens a tab in a new profile. The test fails on an uncaught error in the page. */
async function visit(t: TestContext, tab: string, hub: (route: Route) => unknown = serveFromHub) {
  const page = await browser.newPage();
  const errors: Error[] = [];
  page.on('pageerror', (error) => errors.push(error));
  page.setDefaultTimeout(120_000);
  t.after(async () => {
    await page.close();
    assert.deepEqual(errors, []);
  });
  await page.route('https://huggingface.co/**', hub);
  await page.goto(`${server.url}/`);
  await page.getByRole('tab', { name: tab }).click();
  return page;
}

const press = (page: Page, name: string) => page.getByRole('button', { name }).click();
const choose = (page: Page, files: Parameters<Page['setInputFiles']>[1]) =>
  page.getByRole('tabpanel').locator('[type=file]').setInputFiles(files);
const upload = (name: string, buffer: Buffer) => ({ name, buffer, mimeType: '' });
const waitForDigit = (page: Page, text: string) =>
  page.locator('#digit-answer', { hasText: text }).waitFor();

test('drawn digits are recognised, without the network', async (t) => {
  const page = await visit(t, 'Digit');
  // The pad opens with an example.
  await waitForDigit(page, '3');
  await page.context().setOffline(true);
  // Corners of the strokes, in tenths of the pad.
  const drawings = { 7: '2,2 7,2 4,8', 1: '8,1 8,5', 0: '5,2 3,3 3,7 5,8 7,7 7,3 5,2' };
  for (const [digit, corners] of Object.entries(drawings)) {
    await page.locator('#pad').scrollIntoViewIfNeeded();
    const pad = await page.locator('#pad').boundingBox();
    assert.ok(pad);
    for (const [index, corner] of corners.split(' ').entries()) {
      const [x = 0, y = 0] = corner.split(',').map((tenths) => (Number(tenths) * pad.width) / 10);
      await page.mouse.move(pad.x + x, pad.y + y, { steps: 4 });
      if (index === 0) await page.mouse.down();
    }
    await page.mouse.up();
    await waitForDigit(page, digit);
    assert.match(await page.locator('#digit-time').innerText(), /\d ms/);
    await press(page, 'Clear');
    await waitForDigit(page, '–');
  }
});

test('the pad and the tabs work by keyboard', async (t) => {
  const page = await visit(t, 'Digit');
  await page.keyboard.press('Tab');
  await page.keyboard.press('2');
  await waitForDigit(page, '2');
  await page.keyboard.press('Shift+Tab');
  await page.keyboard.press('ArrowLeft');
  assert.equal(await page.getByRole('tabpanel').getAttribute('id'), 'model');
});

test('search adds meaning and keywords, and pasted markup stays text', async (t) => {
  const page = await visit(t, 'Search');
  async function bestHit(query: string, expected: string) {
    await page.getByLabel('Query').fill(query);
    await press(page, 'Search');
    const hit = page.locator('#hits li:first-child', { hasText: expected });
    const parts = (await hit.locator('.parts').innerText()).match(/-?\d\.\d+/g) ?? [];
    const [meaning = NaN, keywords = NaN, total = NaN] = parts.map(Number);
    assert.ok(Math.abs(meaning + keywords - total) < 0.002, parts.join());
    return { meaning, keywords };
  }
  await bestHit(await page.getByLabel('Query').inputValue(), 'Owls');
  const paraphrase = await bestHit('baking bread', 'Sourdough');
  assert.ok(paraphrase.meaning > 0.1 && paraphrase.keywords === 0);
  const literal = await bestHit('espresso', 'Espresso');
  assert.ok(literal.meaning > 0.1 && literal.keywords > 0.1);

  await page.locator('summary').click();
  await page.getByLabel('Passages').fill(`Trains run on rails.\nKittens ${MARKUP} purr.`);
  await bestHit('cat', `Kittens ${MARKUP}`);
  assert.equal(await page.locator('#hits img').count(), 0);
});

test('a download can be cancelled', async (t) => {
  const page = await visit(t, 'Search', () => 'The hub never answers.');
  await press(page, 'Search');
  await press(page, 'Cancel');
  await page.getByText('Cancelled.').waitFor();
});

test('without the hub a tab says so, and the others work', async (t) => {
  const page = await visit(t, 'Search', (route) => route.abort());
  await press(page, 'Search');
  assert.match(await page.getByRole('alert').innerText(), /MiniLM.* could not be had/);
  await page.getByRole('tab', { name: 'Digit' }).click();
  await page.locator('#pad').press('5');
  await waitForDigit(page, '5');
});

test('pictures are named, the second time with weights from the cache', async (t) => {
  const page = await visit(t, 'Picture');
  await choose(page, upload('notes.png', Buffer.from('no picture')));
  assert.match(await page.getByRole('alert').innerText(), /notes.png is no picture/);
  await choose(page, locate('photograph', 'chelsea.png'));
  await page.locator('#picture-answer', { hasText: /cat|tabby/ }).waitFor();

  await page.route('https://huggingface.co/**', (route) => route.abort());
  await page.reload();
  await choose(page, locate('photograph', 'coffee.png'));
  await page.locator('#picture-answer', { hasText: /espresso|cup/ }).waitFor();
});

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
