// onnx's backend tests. What passes on the CPU must pass here, and on the GPU if it has a kernel.
import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { test } from 'node:test';

import { locate } from '../../tools/locate.js';
import { useDevice } from './support/devices.js';
import { createFrom, problemsOf } from './support/folders.js';
import { placementOf } from './support/placement.js';

// Each shader runs once on a few elements, so lavapipe need not optimise it. That saves a third.
process.env.GALLIVM_PERF = 'nopt';

const WHOLLY_ON_GPU = 1517;

/** The engine's operators that have no kernel there. */
const CPU_ONLY =
  `AffineGrid BitCast Col2Im ConcatFromSequence CosineWindow CumProd CumSum DeformedWindows
  DequantizePacked Determinant Dft GroupedMatMul Hardmax IndexedMaxPool LikelihoodLoss LogCumSumExp
  Lookup MaxUnpool MelWeightMatrix NonMaxSuppression NonZero OneHot Optional OptionalGetElement
  OptionalHasElement PackBits PoolOverRegions RandomFill Range Recurrent RegexFullMatch
  ReverseSequence SequenceAt SequenceConstruct SequenceErase SequenceInsert SequenceLength
  SplitToSequence Stft StringConcat StringNormalizer StringSplit TfIdfVectorizer TreeEnsemble Unique
  UnpackBits`.split(/\s+/);

const FAILING = readFileSync(new URL('../node/backend_failures.txt', import.meta.url), 'utf8')
  .split('\n')
  .map((line) => line.split(' '))
  .flatMap(([name, level = 'all']) => (level === 'all' ? [name] : []));

test('the backend tests pass, and run on the GPU where it has their kernels', async (t) => {
  await useDevice(t);
  const problems: string[] = [];
  const withoutKernel = new Set<string>();
  let whollyOnGpu = 0;
  for (const suite of JSON.parse(locate('backend-tests'))) {
    for (const name of readdirSync(suite).filter((name) => !FAILING.includes(name))) {
      const session = await createFrom(`${suite}/${name}`);
      const found = await problemsOf(session, `${suite}/${name}`);
      const { onGpu, onCpu } = await placementOf(session);
      await session.release();
      problems.push(...found.map((problem) => `${name}: ${problem}`));
      if (onGpu > 0 && onCpu.length === 0) whollyOnGpu++;
      for (const [op, reason] of onCpu.map((line) => line.split(': '))) {
        if (reason === 'it has no GPU kernel') withoutKernel.add(op);
      }
    }
  }
  assert.deepEqual(problems, []);
  assert.deepEqual([...withoutKernel].sort(), CPU_ONLY);
  assert.equal(whollyOnGpu, WHOLLY_ON_GPU);
});
