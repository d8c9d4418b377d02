/** The loop of a fuzzer whose first arguments are SEED RUNS SECONDS. */

const [seed, runs, seconds] = process.argv.slice(2).map(Number);
let state = seed;

export function below(count: number): number {
  state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
  return Math.floor((state / 2 ** 32) * count);
}

export const pick = <T>(choices: readonly T[]): T => choices[below(choices.length)];

/** Exits with the first mutant for which `check` throws. */
export function fuzzFiles<File extends Uint8Array>(
  format: string,
  draw: () => File,
  mutate: (file: File) => File,
  check: (file: File) => void,
): void {
  const deadline = performance.now() + seconds * 1000;
  let run = 0;
  for (; run < runs && performance.now() < deadline; run++) {
    let file = draw();
    do file = mutate(file);
    while (below(2) === 0);
    try {
      check(file);
    } catch (error) {
      console.error(`${String(error)}\nin run ${run}: ${Buffer.from(file).toString('base64')}`);
      process.exit(1);
    }
  }
  console.log(`${run} ${format} files read`);
}
