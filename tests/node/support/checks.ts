import assert from 'node:assert/strict';
import { existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { TestContext } from 'node:test';

import { InferenceSession, SanderlingError } from 'sanderling';
import type { ErrorCode, ModelData, SessionOptions } from 'sanderling';

export const MODES = [
  ['in place', { worker: false }],
  ['in a worker', { worker: true }],
] as const;

/** A session that is released when the test ends. */
export async function open(t: TestContext, model: ModelData, options: SessionOptions = {}) {
  const session = await InferenceSession.create(model, options);
  t.after(() => session.release());
  return session;
}

/** A folder that is removed when the test ends. */
export function temporaryFolder(t: TestContext): string {
  const folder = mkdtempSync(join(tmpdir(), 'sanderling-'));
  t.after(() => rmSync(folder, { recursive: true }));
  return folder;
}

/** Reads the files of a folder in the layout of ONNX's backend tests. */
export function readFrom(folder: string) {
  return async (path: string) =>
    existsSync(join(folder, path)) ? readFileSync(join(folder, path)) : undefined;
}

/** Checks that `action` fails with a SanderlingError whose message is a sentence that matches. */
export function fails(action: () => unknown, code: ErrorCode, message: RegExp): Promise<void> {
  return assert.rejects(
    async () => action(),
    (error) => {
      assert.ok(error instanceof SanderlingError, String(error));
      assert.equal(error.code, code, error.message);
      assert.match(error.message, message);
      assert.match(error.message, /^[^a-z].*[.?]$/s);
      return true;
    },
  );
}

export function valuesOf(tensor: { data: ArrayLike<unknown> }): unknown[] {
  return Array.from(tensor.data);
}
