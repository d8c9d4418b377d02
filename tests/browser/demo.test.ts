// Uses the demo's tabs as a visitor would.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import type { Page } from 'playwright-core';

import { locate } from '../../tools/locate.js';
import { choose, MARKUP, press, upload, visit } from './demo_support.js';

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
  const page = await visit(t, 'Search', { hub: () => 'The hub never answers.' });
  await press(page, 'Search');
  await press(page, 'Cancel');
  await page.getByText('Cancelled.').waitFor();
});

test('without the hub a tab says so, and the others work', async (t) => {
  const page = await visit(t, 'Search', { hub: (route) => route.abort() });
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
