import { randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { rm, statfs, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { errorCodeOf } from "@lanegate/schema/host";
import { DISK_WAS_FULL, RESERVE } from "../store/layout.js";

const RESERVE_BYTES = 512 * 1024;

/** Sets aside room for a step's ending, so that a disk which fills up meanwhile still gets its record. */
export async function reserveSpace(dir: string): Promise<void> {
  await rm(join(dir, DISK_WAS_FULL), { force: true });
  // Random, since a file system may compress.
  await writeFile(join(dir, RESERVE), randomBytes(RESERVE_BYTES));
}

export async function releaseSpace(dir: string): Promise<void> {
  await rm(join(dir, RESERVE), { force: true });
}

export function isDiskFullError(error: unknown): boolean {
  if (!(error instanceof Error)) return false;
  return ["ENOSPC", "EDQUOT", "EFBIG"].includes(errorCodeOf(error) ?? "") || isDiskFullError(error.cause);
}

/** Leaves word for the next command, which may come after space was freed. An empty file mostly still fits. */
export async function noteDiskFull(dir: string): Promise<void> {
  await writeFile(join(dir, DISK_WAS_FULL), "").catch(() => {});
}

export async function diskIsOrWasFull(dir: string): Promise<boolean> {
  const { bavail, blocks, bsize } = await statfs(dir);
  return existsSync(join(dir, DISK_WAS_FULL)) || (blocks > 0 && bavail * bsize < RESERVE_BYTES / 8);
}
