// Models for the demo's tab "Your model", and the ways in which a visitor brings and runs them.
import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import type { TestContext } from 'node:test';

import type { Page } from 'playwright-core';

import { modelFromText } from '../../tools/models/onnx_text.js';
import { choose, press, upload, visit } from './demo_support.js';

export function model(graph: string): Buffer {
  const header = '<ir_version: 10, opset_import: ["" : 21, "com.microsoft" : 1, "ai.onnx.ml" : 1]>';
  return Buffer.from(modelFromText(`${header} ${graph}`));
}

export async function open(page: Page, bytes: Buffer, name = 'model.onnx'): Promise<void> {
  await choose(page, upload(name, bytes));
  await opened(page, name);
}

export const opened = (page: Page, name: string) =>
  page.locator('#model-name', { hasText: name }).waitFor();

/** Opens the tab, and in it a model. */
export async function visitWith(
  t: TestContext,
  bytes: Buffer,
  circumstances?: Parameters<typeof visit>[2],
): Promise<Page> {
  const page = await visit(t, 'Your model', circumstances);
  await open(page, bytes);
  return page;
}

/** Presses the button, and returns the text of the result, or else of the error. */
export async function resultOf(page: Page, button: 'Run and profile' | 'Race'): Promise<string> {
  await press(page, button);
  return page.locator(':is(#profile, #race):not(:empty), #model [role=alert]').innerText();
}

export const run = (page: Page) => resultOf(page, 'Run and profile');
export const race = (page: Page) => resultOf(page, 'Race');
export const errorOf = (page: Page) => page.getByRole('alert').innerText();

export async function setSizes(page: Page, sizes: Record<string, number>): Promise<void> {
  for (const [name, size] of Object.entries(sizes)) {
    await page.getByRole('spinbutton', { name, exact: true }).fill(String(size));
  }
}

/** Writes `files`, by their paths, into a folder that lasts as long as the test. */
export async function folderOf(t: TestContext, files: Record<string, Uint8Array>): Promise<string> {
  const folder = await mkdtemp(join(tmpdir(), 'demo-model-'));
  t.after(() => rm(folder, { recursive: true }));
  for (const [path, bytes] of Object.entries(files)) {
    await mkdir(dirname(join(folder, path)), { recursive: true });
    await writeFile(join(folder, path), bytes);
  }
  return folder;
}

/** Drags files or folders from the disk, and lets go in the page's margin, outside the card. */
export async function drop(page: Page, ...files: string[]): Promise<void> {
  const browser = await page.context().newCDPSession(page);
  const data = { items: [], files, dragOperationsMask: 1 };
  for (const type of ['dragEnter', 'dragOver', 'drop'] as const) {
    await browser.send('Input.dispatchDragEvent', { type, x: 4, y: 300, data });
  }
}
