// onnx's backend tests, on the best binary that this Node runs. `npm test` uses one Node for each.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';

import type { CaseResult } from '../../js/cli/test.js';
import { locate } from '../../tools/locate.js';
import { sanderling } from './support/command_line.js';

const CASES = 2368;

const folders = JSON.parse(locate('backend-tests'));
const listed = readFileSync(new URL('backend_failures.txt', import.meta.url), 'utf8')
  .split('\n')
  .filter((line) => line !== '' && !line.startsWith('#'))
  .map((line) => line.split(' '));

for (const level of ['all', 'disabled']) {
  test(`exactly the listed backend tests fail, at the optimisation level ${level}`, () => {
    const { stdout, stderr } = sanderling('test', ...folders, '--level', level, '--json');
    const { cases } = JSON.parse(stdout) as { cases?: CaseResult[] };
    assert.equal(cases?.length, CASES, stderr || stdout.slice(0, 1000));

    const expectedFailures = listed.filter(([, only = level]) => only === level).map(([n]) => n);
    const failures = cases.filter(({ problems }) => problems.length > 0);
    const unlisted = failures
      .filter(({ name }) => !expectedFailures.includes(name))
      .map(({ name, problems }) => `${name}: ${problems[0]}`);
    const passing = expectedFailures.filter((name) => !failures.some((c) => c.name === name));
    assert.deepEqual({ unlisted, passing }, { unlisted: [], passing: [] });
  });
}
