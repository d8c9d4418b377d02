// Uses the demo's tab "Picture" as a visitor would.
import assert from 'node:assert/strict';
import { readFile } from 'node:fs/promises';
import { test } from 'node:test';

import type { Page } from 'playwright-core';

import { locate } from '../../tools/locate.js';
import { assertInView, button, choose, hub, PHONE, press, upload, visit } from './demo_support.js';

const CAT = { file: locate('photograph', 'chelsea.png'), label: /cat|tabby/ };
const COFFEE = { file: locate('photograph', 'coffee.png'), label: /espresso|cup/ };

const answer = (page: Page, { label }: typeof CAT) =>
  page.locator('#picture-answer', { hasText: label });
const urlOf = async (file: string) => `data:image/png;base64,${await readFile(file, 'base64')}`;

/** Gives the page a camera that films a canvas. The test points it at photos. */
async function installCamera(page: Page) {
  const camera = await page.evaluateHandle(() => {
    const canvas = Object.assign(document.createElement('canvas'), { width: 640, height: 480 });
    const state = { scene: new Image(), tracks: [] as MediaStreamTrack[] };
    setInterval(() => canvas.getContext('2d')?.drawImage(state.scene, 0, 0, 640, 480), 30);
    navigator.mediaDevices.getUserMedia = async () => {
      const stream = canvas.captureStream();
      state.tracks.push(...stream.getTracks());
      return stream;
    };
    return state;
  });
  return {
    pointAt: async ({ file }: typeof CAT) =>
      camera.evaluate(({ scene }, url) => void (scene.src = url), await urlOf(file)),
    unplug: () => camera.evaluate(({ tracks }) => tracks.at(-1)?.dispatchEvent(new Event('ended'))),
    isOn: () =>
      camera.evaluate(({ tracks }) => tracks.some((track) => track.readyState === 'live')),
  };
}

test('pictures are named, the second time with weights from the cache', async (t) => {
  const page = await visit(t, 'Picture', { viewport: PHONE });
  await choose(page, upload('notes.png', Buffer.from('no picture')));
  assert.match(await page.getByRole('alert').innerText(), /notes.png is no picture/);
  await choose(page, CAT.file);
  await answer(page, CAT).waitFor();
  for (const part of ['#photo', '#picture-bars']) await assertInView(page.locator(part));

  await page.route(`${hub.url}/**`, (route) => route.abort());
  await page.reload();
  await choose(page, COFFEE.file);
  await answer(page, COFFEE).waitFor();
});

test('a wide picture is seen whole, and the evidence lies on its subject', async (t) => {
  const page = await visit(t, 'Picture');
  // The cat sits to the left of the middle square.
  const wide = await page.evaluate(
    async (url) => {
      const canvas = Object.assign(document.createElement('canvas'), { width: 900, height: 300 });
      const image = await createImageBitmap(await (await fetch(url)).blob());
      canvas.getContext('2d')?.drawImage(image, 75, 0, 300, 300, 0, 0, 300, 300);
      return canvas.toDataURL().split(',')[1];
    },
    await urlOf(CAT.file),
  );
  await choose(page, upload('wide.png', Buffer.from(wide, 'base64')));
  await answer(page, CAT).waitFor();

  const [photo, shade] = await Promise.all(
    ['#photo', '#shade'].map((id) => page.locator(id).boundingBox()),
  );
  assert.ok(photo && shade);
  assert.equal(Math.round(photo.width / photo.height), 3);
  const clearest = await page.locator('#shade').evaluate((canvas: HTMLCanvasElement) => {
    const pixels = canvas.getContext('2d')?.getImageData(0, 0, 7, 7).data;
    return pixels?.filter((_, index) => index % 4 === 3).indexOf(0) ?? NaN;
  });
  const x = shade.x + (((clearest % 7) + 0.5) * shade.width) / 7 - photo.x;
  const y = shade.y + ((Math.floor(clearest / 7) + 0.5) * shade.height) / 7 - photo.y;
  assert.ok(
    [x, y].every((position) => position > 0 && position < photo.height),
    `${x}, ${y}`,
  );
});

test('of two quick photos the later shows under its own label, though it is decoded first', async (t) => {
  const page = await visit(t, 'Picture');
  const slow = await page.evaluateHandle(() => {
    const decode = createImageBitmap;
    const held: { finish?: () => Promise<unknown> } = {};
    window.createImageBitmap = (file: ImageBitmapSource) => {
      window.createImageBitmap = decode;
      return new Promise<ImageBitmap>(
        (resolve) => (held.finish = () => decode(file).then(resolve)),
      );
    };
    return held;
  });
  await choose(page, CAT.file);
  await choose(page, COFFEE.file);
  await answer(page, COFFEE).waitFor();
  const shown = () => page.locator('#photo').evaluate((it: HTMLCanvasElement) => it.toDataURL());
  const coffee = await shown();
  assert.ok(await slow.evaluate(({ finish }) => finish?.().then(() => true)));
  assert.ok((await shown()) === coffee && (await answer(page, COFFEE).isVisible()));
});

test('the camera is followed live, and goes off whenever it is not wanted', async (t) => {
  const page = await visit(t, 'Picture', { viewport: PHONE });
  // This browser has none.
  await press(page, 'Use the camera');
  await assertInView(page.getByRole('alert').getByText('The camera could not be opened'));

  const camera = await installCamera(page);
  await camera.pointAt(CAT);
  await press(page, 'Try again');
  await answer(page, CAT).waitFor();
  await camera.pointAt(COFFEE);
  await assertInView(answer(page, COFFEE));
  await assertInView(page.locator('#camera'));
  await assertInView(button(page, 'Stop the camera'));
  assert.match(await page.locator('#picture-time').innerText(), /\d frames a second/);

  const endings = {
    button: () => press(page, 'Stop the camera'),
    photo: () => choose(page, CAT.file).then(() => answer(page, CAT).waitFor()),
    fault: () => camera.unplug().then(() => page.getByText('The camera has stopped').waitFor()),
    tab: () => page.getByRole('tab', { name: 'Digit' }).click(),
  };
  for (const [name, end] of Object.entries(endings)) {
    if (name !== 'button') await press(page, 'Use the camera');
    await answer(page, COFFEE).waitFor();
    assert.ok(await camera.isOn(), name);
    await end();
    assert.ok(!(await camera.isOn()) && (await page.locator('#camera').isHidden()), name);
  }
});
