// Uses the demo's tab "Picture" as a visitor would.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { locate } from '../../tools/locate.js';
import { choose, hub, upload, visit } from './demo_support.js';

test('pictures are named, the second time with weights from the cache', async (t) => {
  const page = await visit(t, 'Picture');
  await choose(page, upload('notes.png', Buffer.from('no picture')));
  assert.match(await page.getByRole('alert').innerText(), /notes.png is no picture/);
  await choose(page, locate('photograph', 'chelsea.png'));
  await page.locator('#picture-answer', { hasText: /cat|tabby/ }).waitFor();

  await page.route(`${hub.url}/**`, (route) => route.abort());
  await page.reload();
  await choose(page, locate('photograph', 'coffee.png'));
  await page.locator('#picture-answer', { hasText: /espresso|cup/ }).waitFor();
});
