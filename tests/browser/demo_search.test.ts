// Uses the demo's search as a visitor would, and with it the downloads that all tabs share.
import assert from 'node:assert/strict';
import { readFile } from 'node:fs/promises';
import { test } from 'node:test';

import type { Page } from 'playwright-core';

import { HUB_FILES } from '../../web_demo/src/hub_files.js';
import { copyOf, pathOf } from './demo_hub.js';
import {
  assertFocused,
  assertInView,
  button,
  hold,
  hub,
  MARKUP,
  PHONE,
  press,
  visit,
} from './demo_support.js';

const VOCABULARY = hub.url + pathOf(HUB_FILES.searchVocabulary);
const MODEL = hub.url + pathOf(HUB_FILES.searchModel);

const owls = (page: Page) => page.locator('#hits li:first-child', { hasText: 'Owls' });
const cachedUrls = (page: Page) =>
  page.evaluate(async () =>
    (await (await caches.open('sanderling-demo')).keys()).map(({ url }) => url),
  );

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

test('a new query takes the old results away, even if it fails', async (t) => {
  const page = await visit(t, 'Search');
  await press(page, 'Search');
  await owls(page).waitFor();
  await page.locator('summary').click();
  await page.getByLabel('Passages').fill('');
  await page.getByLabel('Query').fill('coffee');
  await press(page, 'Search');
  await page.getByRole('alert').getByText('no passages').waitFor();
  assert.equal(await page.locator('#hits li').count(), 0);
  assert.equal(await button(page, 'Try again').count(), 0);
});

test('a second press joins the download, and the newer query is answered', async (t) => {
  const page = await visit(t, 'Search');
  const model = await hold(page, MODEL);
  await press(page, 'Search');
  await model.asked;
  await page.getByLabel('Query').fill('baking bread');
  await press(page, 'Search');
  await page.getByText('Fetching all-MiniLM').waitFor();
  model.release();
  await page.locator('#hits li:first-child', { hasText: 'Sourdough' }).waitFor();
  assert.equal(model.requests(), 1);
});

test('on a phone, Cancel ends a download and gives the focus back, and all is in view', async (t) => {
  const page = await visit(t, 'Search', { viewport: PHONE });
  const model = await hold(page, MODEL);
  // The open passages push the line of progress out of the first screen.
  await page.locator('summary').click();
  await page.getByLabel('Query').press('Enter');
  await model.asked;
  await assertInView(button(page, 'Cancel'));
  const ended = page.waitForEvent('requestfailed');
  await button(page, 'Cancel').press('Enter');
  assert.equal((await ended).url(), MODEL);
  await assertInView(page.getByText('Cancelled.'));
  await assertFocused(page.getByLabel('Query'));

  model.release();
  await page.keyboard.press('Enter');
  await assertInView(owls(page));
});

test('without the hub a tab says so in view, the others work, and it can try again', async (t) => {
  const page = await visit(t, 'Search', { viewport: PHONE });
  await page.route(VOCABULARY, (route) => route.abort(), { times: 1 });
  await page.locator('summary').click();
  await press(page, 'Search');
  await assertInView(page.getByRole('alert').getByText(/MiniLM.* could not be had/));
  await page.getByRole('tab', { name: 'Digit' }).click();
  await page.locator('#pad').press('5');
  await page.locator('#digit-answer', { hasText: '5' }).waitFor();
  await page.getByRole('tab', { name: 'Search' }).click();
  await press(page, 'Try again');
  await assertInView(owls(page));
});

test('wrong bytes are neither used nor stored, and a damaged copy is replaced', async (t) => {
  const page = await visit(t, 'Search');
  const sameLength = (await readFile(copyOf(HUB_FILES.searchVocabulary))).reverse();
  const headers = { 'Access-Control-Allow-Origin': '*' };
  for (const [index, body] of ['<h1>Sign in to the Wi-Fi</h1>', sameLength].entries()) {
    await page.route(VOCABULARY, (route) => route.fulfill({ body, headers }), { times: 1 });
    await press(page, index === 0 ? 'Search' : 'Try again');
    assert.match(await page.getByRole('alert').innerText(), /vocab.txt .* arrived damaged/);
    assert.deepEqual(await cachedUrls(page), []);
  }
  await press(page, 'Try again');
  await owls(page).waitFor();
  assert.deepEqual(await cachedUrls(page), [VOCABULARY, MODEL]);

  await page.evaluate(async (url) => {
    await (await caches.open('sanderling-demo')).put(url, new Response('[PAD]'));
  }, VOCABULARY);
  await page.reload();
  const asked: string[] = [];
  page.on('request', (request) => request.url().startsWith(hub.url) && asked.push(request.url()));
  await press(page, 'Search');
  await owls(page).waitFor();
  assert.deepEqual(asked, [VOCABULARY]);
});
