import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const made: string[] = [];

export function removeScratchDirs(): void {
  for (const dir of made.splice(0)) rmSync(dir, { recursive: true, force: true });
}

/** An empty folder, removed after the test file. Its name has a space and an accent, as users' folders do. */
export function scratchDir(): string {
  const dir = mkdtempSync(join(tmpdir(), "lanegate é "));
  made.push(dir);
  return dir;
}
