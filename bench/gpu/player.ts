import { type ChildProcess, fork } from 'node:child_process';

import type * as jobs from './jobs.js';
import type { Reply } from './player_main.js';

type Jobs = typeof jobs;
type Result<Job extends keyof Jobs> = Awaited<ReturnType<Jobs[Job]>>;

export interface Host {
  /** The top of the checkout or of the pack, with a closing slash. */
  root: string;
  /** A Node that has JSPI, and the bundle of player_main.ts. */
  node: string;
  script: string;
  variables?: Record<string, string>;
}

/** A new process for one engine, so that it starts cold and its crash harms no other. */
export class Player implements Disposable {
  readonly #process: ChildProcess;
  readonly #death: Promise<Reply>;

  constructor({ node, script, variables }: Host) {
    this.#process = fork(script, {
      execPath: node,
      execArgv: [],
      env: { ...process.env, ...variables },
      serialization: 'advanced',
      stdio: ['ignore', 'ignore', 'pipe', 'ipc'],
    });
    // Dawn warns of its limits in every process, so the log shows only after a crash.
    let log = '';
    this.#process.stderr?.on('data', (text) => (log += text));
    this.#death = new Promise((resolve) =>
      this.#process.on('close', (code, signal) =>
        resolve({ error: `the process ended with ${signal ?? code}:\n${log}` }),
      ),
    );
  }

  async call<Job extends keyof Jobs>(
    job: Job,
    ...values: Parameters<Jobs[Job]>
  ): Promise<Result<Job>> {
    const answer = new Promise<Reply>((resolve) => this.#process.once('message', resolve));
    // A process that has died is reported below, with its log.
    this.#process.send([job, values], () => {});
    const reply = await Promise.race([answer, this.#death]);
    if ('error' in reply) throw new Error(reply.error);
    return reply.result as Result<Job>;
  }

  [Symbol.dispose](): void {
    this.#process.kill('SIGKILL');
  }
}

/** Does one job in a process of its own. */
export async function callOnce<Job extends keyof Jobs>(
  host: Host,
  job: Job,
  ...values: Parameters<Jobs[Job]>
): Promise<Result<Job>> {
  using player = new Player(host);
  return await player.call(job, ...values);
}
