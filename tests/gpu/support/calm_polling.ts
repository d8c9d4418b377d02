// Dawn polls its device through the global setImmediate, and so spins on a core that the software
// adapter needs. The engine does not use that global.

const PAUSE_MILLISECONDS = 0.25;
const never = new Int32Array(new SharedArrayBuffer(4));
const schedule = setImmediate;

Object.assign(globalThis, {
  setImmediate(...call: Parameters<typeof schedule>) {
    Atomics.wait(never, 0, 0, PAUSE_MILLISECONDS);
    return schedule(...call);
  },
});
