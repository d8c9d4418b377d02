// Talks to the demo's language model as a visitor would. It is large, so it loads only once.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { HUB_FILES } from '../../web_demo/src/hub_files.js';
import { pathOf } from './demo_hub.js';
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

test('a chat on a phone', async (t) => {
  const page = await visit(t, 'Chat', { viewport: PHONE });
  const message = page.getByLabel('Message');
  const reply = page.locator('.reply').last();
  const stop = button(page, 'Stop');

  async function ask(question: string): Promise<void> {
    await message.fill(question);
    await message.press('Enter');
    await page.locator('.question').last().getByText(question).waitFor();
  }

  await t.test('a cancelled download leaves the question in its field', async () => {
    const weights = await hold(page, hub.url + pathOf(HUB_FILES.chatWeights));
    const question = await message.inputValue();
    await press(page, 'Send');
    await weights.asked;
    await press(page, 'Cancel');
    weights.release();
    assert.equal(await message.inputValue(), question);
    assert.equal(await page.getByRole('log').locator('*').count(), 0);
  });

  await t.test('an answer streams in view with its speed, until Stop', async () => {
    await ask('Tell me a very long story about a lighthouse.');
    await reply.getByText(/\d tokens a second on \w+ thread.* first token after \d/).waitFor();
    const early = await reply.locator('.text').innerText();
    await page.waitForFunction(
      (length) => (document.querySelector('.reply .text')?.textContent?.length ?? 0) > length,
      early.length,
    );
    await assertInView(reply.locator('.note'));
    await assertInView(stop);
    await stop.press('Enter');
    await reply.getByText('· stopped').waitFor();
    await assertFocused(button(page, 'Send'));
    assert.ok((await reply.locator('.text').innerText()).startsWith(early));
  });

  await t.test('a new chat starts empty, and its second turn builds on its first', async () => {
    await press(page, 'New chat');
    assert.equal(await page.locator('.reply').count(), 0);
    await ask('What is the capital of France? Answer in one short sentence.');
    await reply.getByText('Paris').waitFor();
    await stop.waitFor({ state: 'hidden' });
    assert.doesNotMatch(await reply.innerText(), /stopped|cut off|im_end/);
    await ask('And of Italy?');
    await reply.getByText('Rome').waitFor();
  });

  await t.test('a question interrupts an answer, and markup stays text', async () => {
    await ask(`Explain this at length: ${MARKUP}`);
    await reply.getByText('tokens a second').waitFor();
    await ask('Write a line of HTML that shows a picture.');
    await page.locator('.reply').nth(-2).getByText('· stopped').waitFor();
    await reply.getByText('<img').waitFor();
    assert.equal(await page.locator('#chat img').count(), 0);
  });
});
