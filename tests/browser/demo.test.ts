// Uses the demo's first screen as a visitor would: the digit, the choice of provider and the links.
import assert from 'node:assert/strict';
import { readFile } from 'node:fs/promises';
import { test } from 'node:test';

import type { Page } from 'playwright-core';

import { ROOT } from '../../tools/locate.js';
import { assertInView, hold, PHONE, press, visit } from './demo_support.js';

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

test('while the engine loads, the digit tab says so and keeps what is drawn', async (t) => {
  const page = await visit(t, 'Digit', { viewport: PHONE });
  const model = await hold(page, '**/digits.onnx');
  await page.reload();
  await assertInView(page.getByText('Loading the engine'));
  await page.locator('#pad').press('4');
  model.release();
  await waitForDigit(page, '4');
  await page.getByText('Loading the engine').waitFor({ state: 'hidden' });
});

test('the first screen holds the figures, the pad and its answer, and no tab is too wide', async (t) => {
  const page = await visit(t, 'Digit', { webgpu: true });
  await waitForDigit(page, '3');
  for (const viewport of [PHONE, { width: 390, height: 657 }, { width: 1366, height: 657 }]) {
    await page.setViewportSize(viewport);
    await page.getByRole('tab', { name: 'Digit' }).click();
    for (const part of ['.figures', '#provider', '#pad', '#digit-answer', '#clear']) {
      await assertInView(page.locator(part));
    }
    for (const tab of await page.getByRole('tab').all()) {
      await tab.click();
      assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), viewport.width);
    }
  }
});

test('the GPU is offered only where there is one, and the choice takes effect at once', async (t) => {
  const without = await visit(t, 'Digit');
  await waitForDigit(without, '3');
  assert.equal(await without.getByRole('radio').count(), 0);

  const page = await visit(t, 'Digit', { webgpu: true });
  const choices = { GPU: ['8', /on the GPU/], CPU: ['2', /on \w+ thread/] } as const;
  for (const [name, [digit, place]] of Object.entries(choices)) {
    await page.getByRole('radio', { name }).check();
    await page.locator('#digit-time', { hasText: place }).waitFor();
    await page.locator('#pad').press(digit);
    await waitForDigit(page, digit);
  }
});

test("the install line is the README's, and the links lead into the manual", async (t) => {
  const page = await visit(t, 'Digit');
  const readme = await readFile(`${ROOT}README.md`, 'utf8');
  assert.ok(readme.split('\n').includes(await page.locator('#install').innerText()));

  const links = () =>
    page.locator('a').evaluateAll((all: HTMLAnchorElement[]) => all.map(({ href }) => href));
  const fromDemo = await links();
  await page.getByRole('link', { name: 'Manual' }).click();
  await page.locator('h2:target', { hasText: 'Manual' }).waitFor();
  const { origin } = new URL(page.url());
  const fromManual = (await links()).filter((link) => link.startsWith(origin));
  for (const link of [...fromDemo, ...fromManual]) {
    assert.ok(link.startsWith(origin) && (await page.request.get(link)).ok(), link);
  }
  await page.getByRole('link', { name: 'Generating text' }).first().click();
  await page.getByRole('heading', { name: 'Generating text' }).waitFor();
  await page.getByRole('link', { name: 'Sanderling' }).click();
  await waitForDigit(page, '3');
});
