import { chmod, lstat, open, rm, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { argument, checkArguments } from "@lanegate/core";
import writeFileAtomic from "write-file-atomic";
import { unlessAbsent } from "./absent.js";
import { makeFolder } from "./folder.js";
import { expandHome } from "./read.js";

/** Writes all of `data` or nothing, and returns once it would survive a power loss. */
export async function writeFileDurably(target: string, data: string | Uint8Array, mode = 0o644): Promise<void> {
  checkArguments("writeFileDurably", { target: [argument.path, target], data: [argument.textOrBytes, data] });
  const path = expandHome(target);
  makeFolder(dirname(path));
  // The library follows links, and one in somebody else's work directory may point at any file of this user.
  if ((await unlessAbsent(lstat(path)))?.isSymbolicLink()) await rm(path);
  // Its own single write would take the short one of a full disk for the whole.
  const fill = async (partial: string): Promise<void> => {
    await chmod(partial, 0o600).catch(() => {});
    await writeFile(partial, data);
  };
  await writeFileAtomic(path, "", { mode: mode & ~process.umask(), tmpfileCreated: fill });
  await syncDirectory(dirname(path));
}

/** Makes a folder's new or renamed entries durable. */
export async function syncDirectory(dir: string): Promise<void> {
  checkArguments("syncDirectory", { dir: [argument.path, dir] });
  const handle = await open(dir, "r");
  await handle.sync().finally(() => handle.close());
}
