/** What the commands share: how they are declared, and the options that set up a session. */

import { env, InferenceSession, type SessionOptions } from 'sanderling';
import { showProgress } from './terminal.js';

export interface Option {
  /** What stands for its value in the help. A switch has none. */
  readonly value?: string;
  readonly help: string;
}

/** A mistake in the command line itself. */
export class UsageError extends Error {}

export class Arguments {
  constructor(
    readonly operands: readonly string[],
    private readonly values: Readonly<Record<string, unknown>>,
  ) {}

  has(name: string): boolean {
    return this.values[name] !== undefined;
  }

  all(name: string): string[] {
    return (this.values[name] as string[] | undefined) ?? [];
  }

  last(name: string): string | undefined {
    return this.all(name).at(-1);
  }

  choices<T extends string>(name: string, choices: readonly T[]): T[] {
    const values = this.all(name) as T[];
    const other = values.find((value) => !choices.includes(value));
    if (other === undefined) return values;
    throw new UsageError(`--${name} must be one of ${choices.join(', ')}, not "${other}"`);
  }

  choice<T extends string>(name: string, choices: readonly T[]): T | undefined {
    return this.choices(name, choices).at(-1);
  }

  count(name: string): number | undefined {
    const value = this.last(name);
    if (value === undefined) return undefined;
    if (/^[1-9]\d*$/.test(value)) return Number(value);
    throw new UsageError(`--${name} must be a whole number above 0, not "${value}"`);
  }
}

export interface Command {
  readonly summary: string;
  /** With `...` if there may be several. */
  readonly operand: string;
  readonly options: Readonly<Record<string, Option>>;
  /** Resolves to whether all went well. */
  run(args: Arguments): Promise<boolean>;
}

export const SESSION_OPTIONS: Readonly<Record<string, Option>> = {
  level: { value: 'LEVEL', help: 'optimisation: disabled, basic or all (the default)' },
  provider: { value: 'NAME', help: 'wasm (the default) or webgpu; if repeated, tried in order' },
  binary: { value: 'KIND', help: 'plain or relaxed SIMD; by default the best that Node runs' },
  threads: { value: 'N', help: 'the number of threads; by default 1' },
  dim: { value: 'NAME=SIZE', help: 'fixes a symbolic input dimension; may be repeated' },
};

/** Sets up `env` as `args` ask, and returns the options for sessions. */
export function configure(args: Arguments): SessionOptions {
  const binary = args.choice('binary', ['plain', 'relaxed']);
  env.wasm.simd = binary === 'plain' ? 'fixed' : binary;
  env.wasm.numThreads = args.count('threads') ?? 1;
  const overrides = args.all('dim').map((text) => {
    const [, name, size] = /^(.+)=(\d+)$/.exec(text) ?? [];
    if (!name) throw new UsageError(`--dim takes NAME=SIZE, not "${text}"`);
    return [name, Number(size)] as const;
  });
  return {
    worker: false,
    executionProviders: args.choices('provider', ['wasm', 'webgpu']),
    graphOptimizationLevel: args.choice('level', ['disabled', 'basic', 'all']),
    freeDimensionOverrides: Object.fromEntries(overrides),
  };
}

/** Loads the model that `args` name. */
export function openModel(args: Arguments): Promise<InferenceSession> {
  return InferenceSession.create(args.operands[0], {
    ...configure(args),
    onProgress: ({ loaded, total }) => showProgress(loaded / (total ?? Infinity), 'loading'),
  });
}
