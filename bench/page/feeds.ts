// The page's side of bench/feeds.ts.
import { loadEngine } from './engines.js';
import { median, repeat } from './timing.js';

const LENGTHS = [1, 1 << 20];
const ROUNDS = 200;

/** The time of a run for each length of feed. A pause precedes each, as in an app's frames. */
export async function measure(model: number[], threads: number): Promise<number[]> {
  const engine = await loadEngine('sanderling', { threads, worker: true, plain: false });
  const medians = [];
  for (const length of LENGTHS) {
    const session = await engine.InferenceSession.create(Uint8Array.from(model));
    const x = new engine.Tensor(new Float32Array(length).fill(1));
    const times = [];
    for (let round = 0; round < ROUNDS; round++) {
      await new Promise((resolve) => setTimeout(resolve, 5));
      times.push(await repeat(() => session.run({ x }), 0, 1));
    }
    medians.push(median(times));
    await session.release();
  }
  return medians;
}
