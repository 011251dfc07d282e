import { readdirSync, readFileSync, readlinkSync, realpathSync } from "node:fs";

// Files of /proc and /sys come and go, and many are closed to other users. Reading them takes microseconds.
function orNull<T>(read: (path: string) => T): (path: string) => T | null {
  return (path) => {
    try {
      return read(path);
    } catch {
      return null;
    }
  };
}

export const textOf = orNull((path) => readFileSync(path, "utf8"));
export const namesIn = orNull((path) => readdirSync(path));
export const targetOf = orNull((path) => readlinkSync(path));
export const realPathOf = orNull((path) => realpathSync(path));
