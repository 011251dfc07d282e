const WINDOW_MS = 40;
const WINDOWS = 25;
const QUIET_SHARE = 0.1;

/** Waits for a window in which the process's other threads use next to no CPU. */
export function threadsRest(): boolean {
  const never = new Int32Array(new SharedArrayBuffer(4));
  for (let window = 0; window < WINDOWS; window++) {
    const before = process.cpuUsage();
    Atomics.wait(never, 0, 0, WINDOW_MS);
    const { user, system } = process.cpuUsage(before);
    if ((user + system) / 1000 < QUIET_SHARE * WINDOW_MS) return true;
  }
  return false;
}
