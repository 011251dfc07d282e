import { randomBytes } from "node:crypto";
import { mkdir, open, rename, rm } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { expandHome } from "./read.js";

/** Writes all of `data` or nothing, and returns once it would survive a power loss. */
export async function writeFileDurably(target: string, data: string | Uint8Array, mode = 0o644): Promise<void> {
  const path = expandHome(target);
  const dir = dirname(path);
  await mkdir(dir, { recursive: true });
  const partial = join(dir, `.${basename(path)}.${randomBytes(4).toString("hex")}.partial`);
  try {
    const file = await open(partial, "wx", mode);
    try {
      await file.writeFile(data);
      await file.sync();
    } finally {
      await file.close();
    }
    await rename(partial, path);
  } catch (error) {
    await rm(partial, { force: true });
    throw error;
  }
  await syncDirectory(dir);
}

/** Makes a folder's new or renamed entries durable. */
export async function syncDirectory(dir: string): Promise<void> {
  if (process.platform === "win32") return;
  const handle = await open(dir, "r");
  try {
    await handle.sync();
  } finally {
    await handle.close();
  }
}
