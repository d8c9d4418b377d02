// The page's side of model_folders.test.ts.
import type * as Sanderling from 'sanderling';

import { checkCase, fetchFrom } from '../../js/testing/test_case.js';

// With the path in a variable, the bundler leaves the import to the browser.
const PACKAGE = '/dist/sanderling.js';

/** Runs every data set in one session, and says where it ran and what is wrong with the outputs. */
export async function check(url: string, simd: 'fixed' | 'relaxed', numThreads: number) {
  const { env, InferenceSession } = (await import(PACKAGE)) as typeof Sanderling;
  Object.assign(env.wasm, { simd, numThreads });
  const isOnnx = (await fetch(`${url}model.onnx`, { method: 'HEAD' })).ok;
  const session = await InferenceSession.create(`${url}model.${isOnnx ? 'onnx' : 'ort'}`);
  const problems = await checkCase(session, fetchFrom(url));
  return [session.engine.simd, session.engine.threads, problems];
}
