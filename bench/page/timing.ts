// Times several things in turns, so that a machine's moods fall on all alike.

export interface Timing {
  /** Milliseconds for one call, in the fastest turn and in the median one. */
  best: number;
  median: number;
}

type Call = () => Promise<unknown>;

/** Does what `repeat` does for one call, perhaps in another process. */
export type Turn = (milliseconds: number, least: number) => Promise<number>;

// Browsers optimise WebAssembly only once it has run for a while.
const WARM_UP = { calls: 2, milliseconds: 1000 };
// A turn repeats a short call for this long, which is far above the clock's resolution.
const TURN_MILLISECONDS = 10;
const LEAST_TURNS = 5;

/** Gives each of `calls` turns for about `seconds` in all, with `pause` milliseconds between. */
export function timeInTurns(
  calls: Call[],
  seconds: number,
  pause: number,
  warmUp?: number,
): Promise<Timing[]> {
  return alternate(
    calls.map((call) => repeat.bind(null, call)),
    seconds,
    pause,
    warmUp,
  );
}

/** The same for players that time their own turns. */
export async function alternate(
  takers: Turn[],
  seconds: number,
  pause: number,
  warmUp = WARM_UP.milliseconds,
): Promise<Timing[]> {
  for (const take of takers) await take(warmUp, WARM_UP.calls);
  const players = takers.map((take) => ({ take, turns: [] as number[] }));
  const end = performance.now() + 1000 * seconds;
  for (let round = 0; round < LEAST_TURNS || performance.now() < end; round++) {
    for (const { take, turns } of players) {
      await new Promise((resolve) => setTimeout(resolve, pause));
      turns.push(await take(TURN_MILLISECONDS, 1));
    }
  }
  return players.map(({ turns }) => ({ best: Math.min(...turns), median: median(turns) }));
}

/** The mean time of at least `least` calls that together take at least `milliseconds`. */
export async function repeat(call: Call, milliseconds: number, least: number): Promise<number> {
  const start = performance.now();
  for (let count = 1; ; count++) {
    await call();
    const elapsed = performance.now() - start;
    if (count >= least && elapsed >= milliseconds) return elapsed / count;
  }
}

export function median(values: number[]): number {
  return [...values].sort((a, b) => a - b)[values.length >> 1] ?? NaN;
}
