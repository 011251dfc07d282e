import { lstat, open, readdir, readFile, readlink, stat } from "node:fs/promises";
import { dirname, join } from "node:path";
import { sha256, sha256File, syncDirectory, unlessAbsent, writeFileDurably } from "@lanegate/host";
import type { SealedFile } from "@lanegate/schema";
import type { ZodType } from "zod";
import { CampaignError } from "../errors.js";
import { parseStored } from "./stored-json.js";

/** Everything but folders under `folder`, as sorted paths from the work directory. */
export async function listFiles(dir: string, folder: string): Promise<string[]> {
  const paths: string[] = [];
  for (const entry of (await unlessAbsent(readdir(join(dir, folder), { withFileTypes: true }))) ?? []) {
    const path = `${folder}/${entry.name}`;
    paths.push(...(entry.isDirectory() ? await listFiles(dir, path) : [path]));
  }
  return paths.sort();
}

/** A link counts as where it points, and a pipe or socket is never opened. `undefined` if nothing is there. */
export async function digestOf(path: string): Promise<string | undefined> {
  const stats = await unlessAbsent(lstat(path));
  if (stats === undefined) return undefined;
  if (stats.isFile()) return sha256File(path);
  return sha256(stats.isSymbolicLink() ? `link to ${await readlink(path)}` : "not a file");
}

/** Makes files that a stage wrote durable and read-only, and hashes them. */
export async function sealFiles(dir: string, paths: readonly string[]): Promise<SealedFile[]> {
  const files: SealedFile[] = [];
  for (const path of paths) {
    await protect(join(dir, path));
    const digest = await digestOf(join(dir, path));
    if (digest !== undefined) files.push({ path, sha256: digest });
  }
  await syncFolders(dir, paths);
  return files;
}

async function protect(path: string): Promise<void> {
  const stats = await unlessAbsent(lstat(path));
  if (!stats?.isFile()) return;
  const file = await open(path, "r");
  try {
    await file.sync();
    // The hash is the seal. A file system without modes only loses the guard against accidents.
    await file.chmod(stats.mode & 0o555).catch(() => {});
  } finally {
    await file.close();
  }
}

/** A new file survives a power loss only if every new folder above it does. */
async function syncFolders(dir: string, paths: readonly string[]): Promise<void> {
  const folders = new Set<string>();
  for (const path of paths) for (let folder = path; folder !== "."; folders.add(folder)) folder = dirname(folder);
  for (const folder of folders) await syncDirectory(join(dir, folder));
}

export async function writeSealed(dir: string, path: string, text: string): Promise<SealedFile> {
  await writeFileDurably(join(dir, path), text, 0o444);
  await syncFolders(dir, [dirname(path)]);
  return { path, sha256: sha256(text) };
}

/** `undefined` if nothing is there. A pipe in the file's place is never opened, since that would wait for ever. */
export async function readStored(dir: string, path: string): Promise<Buffer | undefined> {
  const stats = await unlessAbsent(stat(join(dir, path)));
  if (stats?.isFile() === false) throw new CampaignError("damaged_evidence", `${path} is not a file`);
  return unlessAbsent(readFile(join(dir, path)));
}

/** Parses the very bytes that it checked. */
export async function readSealed<Value>(dir: string, file: SealedFile, schema: ZodType<Value>): Promise<Value> {
  const bytes = await readStored(dir, file.path);
  if (bytes === undefined) throw new CampaignError("damaged_evidence", `${file.path} is missing`);
  const value = parseStored(schema, bytes.toString(), file.path);
  if (sha256(bytes) !== file.sha256) throw new CampaignError("damaged_evidence", `${file.path} was changed`);
  return value;
}

/** Each way in which `folders` differ from the files that were sealed in them, by name. */
export async function sealFaults(
  dir: string,
  folders: readonly string[],
  sealed: readonly SealedFile[],
  mayBeAdded: (path: string) => boolean = () => false,
): Promise<string[]> {
  const faults: string[] = [];
  for (const file of sealed) {
    const digest = await digestOf(join(dir, file.path));
    if (digest !== file.sha256) faults.push(`${file.path} ${digest === undefined ? "is missing" : "was changed"}`);
  }
  const known = new Set(sealed.map(({ path }) => path));
  for (const folder of folders) {
    // Some file systems store an accent as a character of its own.
    const added = (await listFiles(dir, folder)).filter((path) => !known.has(path) && !known.has(path.normalize()));
    faults.push(...added.filter((path) => !mayBeAdded(path)).map((path) => `${path} was added`));
  }
  return faults;
}
