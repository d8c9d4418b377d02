import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';

import { InferenceSession, SanderlingError, type SessionOptions } from 'sanderling';
import { checkCase } from '../testing/test_case.js';
import { configure, SESSION_OPTIONS, UsageError } from './command.js';
import type { Arguments, Command } from './command.js';
import { print, printJson, showProgress } from './terminal.js';

const MODELS = ['model.onnx', 'model.ort'];

// A link may lead back to its own folder.
const MAX_DEPTH = 4;

export interface CaseResult {
  readonly name: string;
  readonly folder: string;
  /** Empty if the case has passed. */
  readonly problems: readonly string[];
}

function findModel(folder: string): string | undefined {
  return MODELS.map((name) => resolve(folder, name)).find(existsSync);
}

function findCases(folder: string, depth = 0): string[] {
  if (findModel(folder)) return [folder];
  if (depth === MAX_DEPTH || !statSync(folder, { throwIfNoEntry: false })?.isDirectory()) return [];
  return readdirSync(folder)
    .sort()
    .flatMap((name) => findCases(join(folder, name), depth + 1));
}

function selectCases(args: Arguments): string[] {
  const pattern = (text: string) => {
    try {
      return new RegExp(text);
    } catch {
      throw new UsageError(`"${text}" is not a regular expression`);
    }
  };
  const [wanted, unwanted] = [args.all('filter').map(pattern), args.all('skip').map(pattern)];
  const cases = args.operands.flatMap((folder) => {
    const found = findCases(folder);
    if (found.length > 0) return found;
    throw new UsageError(`there is no ${MODELS.join(' or ')} in or under ${folder}`);
  });
  const selected = cases.filter((folder) => {
    const matches = (expression: RegExp) => expression.test(basename(resolve(folder)));
    return (wanted.length === 0 || wanted.some(matches)) && !unwanted.some(matches);
  });
  if (selected.length === 0) throw new UsageError(`none of the ${cases.length} cases is selected`);
  return selected;
}

async function runCase(folder: string, options: SessionOptions, seconds: number) {
  const read = async (path: string) =>
    existsSync(join(folder, path)) ? readFileSync(join(folder, path)) : undefined;
  let session: InferenceSession | undefined;
  try {
    const opened = (session = await InferenceSession.create(findModel(folder) as string, options));
    const signal = AbortSignal.timeout(1000 * seconds);
    return await checkCase({ ...opened, run: (feeds) => opened.run(feeds, { signal }) }, read);
  } catch (error) {
    if (!(error instanceof SanderlingError)) return [(error as Error).message];
    if (error.code === 'ENGINE_UNAVAILABLE') throw error;
    return [`${error.code}: ${error.message}`];
  } finally {
    await session?.release();
  }
}

export const test: Command = {
  summary: "Runs folders in the layout of ONNX's backend tests, and compares the outputs.",
  operand: 'FOLDER...',
  options: {
    filter: { value: 'REGEX', help: 'runs only the cases whose names match; may be repeated' },
    skip: { value: 'REGEX', help: 'leaves out the cases whose names match; may be repeated' },
    timeout: { value: 'SECONDS', help: "for all of a case's runs; by default 300" },
    verbose: { help: 'also lists the cases that pass' },
    ...SESSION_OPTIONS,
  },

  async run(args) {
    const options = configure(args);
    const seconds = args.count('timeout') ?? 300;
    const folders = selectCases(args);
    const cases: CaseResult[] = [];
    for (const folder of folders) {
      const name = basename(resolve(folder));
      showProgress(cases.length / folders.length, `${cases.length}/${folders.length} ${name}`);
      const problems = await runCase(folder, options, seconds);
      cases.push({ name, folder, problems });
      if (args.has('json')) continue;
      if (problems.length > 0) print([`FAIL ${name}`, ...problems].join('\n     '));
      else if (args.has('verbose')) print(`ok   ${name}`);
    }
    const failed = cases.filter(({ problems }) => problems.length > 0).length;
    const passed = cases.length - failed;
    if (args.has('json')) printJson({ passed, failed, cases });
    else print(`${passed} passed, ${failed} failed`);
    return failed === 0;
  },
};
