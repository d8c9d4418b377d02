#!/usr/bin/env node
import { parseArgs } from 'node:util';

import { env, SanderlingError } from 'sanderling';
import { reasonOf } from '../messages.js';
import { bench } from './bench.js';
import { Arguments, UsageError, type Command, type Option } from './command.js';
import { inspect } from './inspect.js';
import { run } from './run.js';
import { clearProgress, print, printable, printJson } from './terminal.js';
import { test } from './test.js';

const COMMANDS = new Map<string, Command>(Object.entries({ inspect, run, bench, test }));

function optionsOf(command: Command): [string, Option][] {
  return Object.entries({
    ...command.options,
    json: { help: 'prints the result, or the error, as JSON' },
    help: { help: 'prints this' },
  });
}

function printHelp(): void {
  print('Usage: sanderling COMMAND [OPTION...]\n');
  for (const [name, { operand, summary }] of COMMANDS) {
    print(`  ${`${name} ${operand}`.padEnd(16)}${summary}`);
  }
  print('\nEach command has --help and --json.');
}

function printCommandHelp(name: string, command: Command): void {
  print(`Usage: sanderling ${name} ${command.operand} [OPTION...]\n\n${command.summary}\n`);
  for (const [option, { value = '', help }] of optionsOf(command)) {
    print(`  ${`--${option} ${value}`.padEnd(22)}${help}`);
  }
}

function parse(command: Command, args: string[]): Arguments {
  const options = Object.fromEntries(
    optionsOf(command).map(([name, { value }]) => [
      name,
      { type: value ? ('string' as const) : ('boolean' as const), multiple: true },
    ]),
  );
  try {
    const { positionals, values } = parseArgs({ args, options, allowPositionals: true });
    return new Arguments(positionals, values);
  } catch (error) {
    throw new UsageError(reasonOf(error).split('. ')[0]);
  }
}

async function main([name, ...rest]: string[]): Promise<boolean> {
  const command = COMMANDS.get(name);
  if (name === '--version') print(env.versions.sanderling);
  else if (['--help', '-h', 'help'].includes(name)) printHelp();
  else if (!command)
    throw new UsageError(name ? `there is no command "${name}"` : 'name a command');
  else if (rest.includes('--help') || rest.includes('-h')) printCommandHelp(name, command);
  else {
    const args = parse(command, rest);
    const count = args.operands.length;
    if (count === 1 || (count > 1 && command.operand.endsWith('...'))) return command.run(args);
    throw new UsageError(`the usage is: sanderling ${name} ${command.operand}`);
  }
  return true;
}

// A reader such as `head` may stop early.
process.stdout.on('error', () => process.exit());

const words = process.argv.slice(2);
try {
  process.exitCode = (await main(words)) ? 0 : 1;
} catch (error) {
  clearProgress();
  const isUsage = error instanceof UsageError;
  const code = error instanceof SanderlingError ? error.code : isUsage ? 'USAGE' : 'FAILED';
  const help = COMMANDS.has(words[0]) ? `${words[0]} --help` : '--help';
  const message = `${reasonOf(error)}.${isUsage ? ` See sanderling ${help}.` : ''}`;
  if (words.includes('--json')) printJson({ error: { code, message } });
  else console.error(printable(`sanderling: ${message}`));
  process.exitCode = isUsage ? 2 : 1;
}
