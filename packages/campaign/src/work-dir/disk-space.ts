import { randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { rm, statfs, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { errorCodeOf } from "@lanegate/host";
import { CampaignError } from "../errors.js";
import { DISK_WAS_FULL, RESERVE } from "../store/layout.js";

const MIB = 1024 * 1024;
const RESERVE_BYTES = MIB / 2;
const RUN_ROOM_BYTES = 16 * MIB;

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
  return existsSync(join(dir, DISK_WAS_FULL)) || (await freeBytes(dir)) < RESERVE_BYTES / 8;
}

/** A packet is not spent on a run whose observations would find no room. */
export async function requireRoom(dir: string): Promise<void> {
  const free = await freeBytes(dir);
  if (free >= RUN_ROOM_BYTES) return;
  const message = `the work directory's disk has ${(free / MIB).toFixed(1)} MiB free, and a run needs ${RUN_ROOM_BYTES / MIB}`;
  throw new CampaignError("disk_full", message);
}

/** Some network and FUSE file systems report no size at all. */
async function freeBytes(dir: string): Promise<number> {
  const { bavail, blocks, bsize } = await statfs(dir);
  return blocks > 0 ? bavail * bsize : Number.POSITIVE_INFINITY;
}
