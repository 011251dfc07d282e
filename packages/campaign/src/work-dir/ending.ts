import { rename } from "node:fs/promises";
import { join } from "node:path";
import { LanegateError, messageOf } from "@lanegate/core";
import { sha256, syncDirectory, writeFileDurably } from "@lanegate/host";
import type { AbortCause } from "@lanegate/schema";
import { sealedFilesOf } from "../journal/history.js";
import type { Journal } from "../journal/journal.js";
import { recordOf } from "../record/record.js";
import { NEXT_RECORD, RECORD } from "../store/layout.js";
import { listFiles, sealFiles } from "../store/sealed-files.js";
import { storedText } from "../store/stored-json.js";
import { isDiskFullError } from "./disk-space.js";

const MAX_MESSAGE_CHARACTERS = 8000;

/** Seals whatever lies in `folder` and is not sealed yet. */
export async function sealFolder(dir: string, journal: Journal, folder: string): Promise<void> {
  const known = new Set(sealedFilesOf(journal.entries).map(({ path }) => path));
  const paths = (await listFiles(dir, folder)).filter((path) => !known.has(path));
  if (paths.length > 0) journal.append({ event: "sealed", files: await sealFiles(dir, paths) });
}

/** The new record waits under another name until the journal has its hash, so `record.json` is never unsealed. */
export async function writeRecord(dir: string, journal: Journal): Promise<void> {
  const text = storedText(recordOf(journal.entries));
  await writeFileDurably(join(dir, NEXT_RECORD), text, 0o444);
  journal.append({ event: "recorded", record_sha256: sha256(text) });
  await publishRecord(dir);
}

export async function publishRecord(dir: string): Promise<void> {
  await rename(join(dir, NEXT_RECORD), join(dir, RECORD));
  await syncDirectory(dir);
}

export function causeOf(error: unknown, signal: AbortSignal): AbortCause {
  if (signal.aborted) return { classification: "interrupted", message: messageOf(signal.reason) };
  const message = messageOf(error).slice(0, MAX_MESSAGE_CHARACTERS);
  if (isDiskFullError(error)) return { classification: "disk_full", message: `the disk is full (${message})` };
  return { classification: error instanceof LanegateError ? error.code : "harness_fault", message };
}
