// The tables of the benchmark on WebGPU. Each takes folders in ONNX's backend-test layout.
import { basename } from 'node:path';

import type { GpuCounts } from '../../tools/gpu/counter.js';
import { alternate, median, type Turn } from '../page/timing.js';
import { printProfile } from '../profile_report.js';
import { geometricMean, printable, ratio, Table } from '../table.js';
import type { EngineName } from './engines.js';
import type { Case } from './jobs.js';
import { callOnce, type Host, Player } from './player.js';

export interface Race {
  host: Host;
  seconds: number;
  /** How many cold starts each engine makes. */
  starts: number;
  worker: boolean;
}

const PEERS: EngineName[] = ['peer', 'peer, capture'];

// Drivers keep compiled shaders on disk, which would make only the first start a cold one.
const NO_SHADER_CACHE = { MESA_SHADER_CACHE_DISABLE: 'true', __GL_SHADER_DISK_CACHE: '0' };

/** The lines under a table. */
class Notes {
  readonly #lines: string[] = [];

  add(folder: string, subject: string, text: string): void {
    this.#lines.push(...`${basename(folder)}, ${subject}: ${text}`.split('\n').map(printable));
  }

  /** Says why an engine has no figure. Only a fault of ours fails the command. */
  fault(folder: string, engine: EngineName, error: unknown): undefined {
    this.add(folder, engine, (error as Error).message);
    if (!PEERS.includes(engine)) process.exitCode = 1;
  }

  /** Without its case, a folder can only be passed over. */
  readCase(host: Host, folder: string): Promise<Case | undefined> {
    const reading = callOnce(host, 'readCase', host.root, folder);
    return reading.catch((error) => this.fault(folder, 'ours', error));
  }

  print(): void {
    console.log(['', ...this.#lines].join('\n') + (this.#lines.length > 0 ? '\n' : ''));
  }
}

const COUNT_TITLES = [
  ...['Dispatches', 'Submits', 'Read-backs'],
  ...['New buffers', 'New bind groups', 'New pipelines', 'Peak, MB'],
];

function countCells(counts: GpuCounts): number[] {
  const { dispatches, submits, readBacks, buffers, bindGroups, pipelines, peakBytes } = counts;
  return [dispatches, submits, readBacks, buffers, bindGroups, pipelines, peakBytes / 1e6];
}

export async function printChecks(folders: string[], { host }: Race): Promise<void> {
  const table = new Table(['Model', ...COUNT_TITLES, 'Nodes on the CPU'], 30);
  const notes = new Notes();
  for (const folder of folders) {
    const result = await callOnce(host, 'check', host.root, folder).catch((error) =>
      notes.fault(folder, 'ours', error),
    );
    const cells = result ? [...countCells(result), result.onCpu.length] : ['failed'];
    table.row([basename(folder), ...cells]);
    const onCpu = result?.onCpu ?? [];
    for (const reason of new Set(onCpu.map((node) => node.reason))) {
      const operators = new Set(onCpu.filter((node) => node.reason === reason).map(({ op }) => op));
      notes.add(folder, `on the CPU as ${reason}`, [...operators].join(', '));
    }
  }
  notes.print();
}

export async function printCounts(folders: string[], { host }: Race): Promise<void> {
  const table = new Table(['Model and engine', ...COUNT_TITLES], 36);
  const notes = new Notes();
  for (const folder of folders) {
    const test = await notes.readCase(host, folder);
    if (!test) continue;
    for (const engine of ['ours', ...PEERS] as const) {
      const counts = await callOnce(host, 'count', engine, test).catch((error) =>
        notes.fault(folder, engine, error),
      );
      table.row([`${basename(folder)}, ${engine}`, ...(counts ? countCells(counts) : ['failed'])]);
    }
  }
  notes.print();
}

/** The times of each of `engines` that answers rightly. They take turns, cold and then warm. */
async function measure(folder: string, engines: EngineName[], race: Race, notes: Notes) {
  const test = await notes.readCase(race.host, folder);
  if (!test) return [];
  const host = { ...race.host, variables: { ...race.host.variables, ...NO_SHADER_CACHE } };
  const entrants = new Map(engines.map((engine) => [engine, [] as number[]]));
  const players = new Map<EngineName, Player>();
  try {
    for (let round = 1; round <= race.starts; round++) {
      for (const [engine, starts] of entrants) {
        players.get(engine)?.[Symbol.dispose]();
        const player = new Player(host);
        players.set(engine, player);
        try {
          starts.push(await player.call('open', engine, test));
          await player.call('warmUp', test);
        } catch (error) {
          notes.fault(folder, engine, error);
          entrants.delete(engine);
        }
      }
    }
    const running = [...players].filter(([engine]) => entrants.has(engine));
    const turns = running.map(([engine, player]): Turn => {
      return (milliseconds, least) =>
        player.call('turn', milliseconds, least).catch((error) => {
          if (entrants.delete(engine)) notes.fault(folder, engine, error);
          return NaN;
        });
    });
    const timings = await alternate(turns, race.seconds, 0);
    return running.flatMap(([engine], index) => {
      const starts = entrants.get(engine);
      return starts ? [{ engine, first: median(starts), warm: timings[index].median }] : [];
    });
  } finally {
    for (const player of players.values()) player[Symbol.dispose]();
  }
}

export async function printTimes(folders: string[], race: Race): Promise<void> {
  const table = new Table([
    ...['Model', 'Warm run', 'Peer, ms', 'Ours, ms', 'Peer captures'],
    ...['First result', 'Peer, ms', 'Ours, ms'],
  ]);
  const notes = new Notes();
  const ourEngine = race.worker ? 'ours, worker' : 'ours';
  const [warmRatios, firstRatios]: number[][] = [[], []];
  for (const folder of folders) {
    const times = await measure(folder, [ourEngine, ...PEERS], race, notes);
    const ours = times.find(({ engine }) => engine === ourEngine) ?? { warm: NaN, first: NaN };
    const peers = times.filter((it) => it !== ours).sort((a, b) => a.warm - b.warm);
    // The peer has its best setting for each figure.
    const [warm, first] = [peers.at(0)?.warm ?? NaN, Math.min(...peers.map((it) => it.first))];
    const [warmRatio, firstRatio] = [warm / ours.warm, first / ours.first];
    const captures = peers.at(0)?.engine === 'peer, capture' ? 'yes' : 'no';
    table.row([
      ...[basename(folder), ratio(warmRatio), warm, ours.warm, captures],
      ...[ratio(firstRatio), first, ours.first],
    ]);
    warmRatios.push(warmRatio);
    firstRatios.push(firstRatio);
  }
  const [warm, first] = [warmRatios, firstRatios].map((it) => ratio(geometricMean(it)));
  table.row(['Geometric mean', warm, '', '', '', first]);
  notes.print();
}

export async function printProfiles(folders: string[], { host, seconds }: Race): Promise<void> {
  const notes = new Notes();
  for (const folder of folders) {
    const test = await notes.readCase(host, folder);
    if (!test) continue;
    const nodes = await callOnce(host, 'profile', test, seconds).catch((error) =>
      notes.fault(folder, 'ours', error),
    );
    if (nodes) printProfile(basename(folder), nodes);
  }
  notes.print();
}
