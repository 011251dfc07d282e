import fs from "node:fs";
import { join } from "node:path";
import { canonicalJson } from "@lanegate/core";
import { sha256 } from "@lanegate/host";
import { CAMPAIGN_FORMAT_VERSION, type JournalEntry, journalEntrySchema } from "@lanegate/schema";
import { CampaignError } from "../errors.js";
import { JOURNAL } from "../store/layout.js";
import { readStored } from "../store/sealed-files.js";
import { parseStored } from "../store/stored-json.js";

type Unlinked<Entry> = Entry extends unknown
  ? Omit<Entry, "schema_version" | "seq" | "at" | "previous_sha256" | "sha256">
  : never;
export type JournalEvent = Unlinked<JournalEntry>;
export type EntryOf<Event extends JournalEntry["event"]> = Extract<JournalEntry, { event: Event }>;

export interface JournalFile {
  readonly entries: readonly JournalEntry[];
  /** The length of the whole lines. */
  readonly intactBytes: number;
  /** What is left of a line that a crash cut short. Nothing was done on the strength of it. */
  readonly torn: Buffer;
}

const NEWLINE = 0x0a;

/** Reads a work directory's journal and checks its chain. No journal reads as an empty one. */
export async function readJournal(dir: string): Promise<JournalFile> {
  const bytes = (await readStored(dir, JOURNAL)) ?? Buffer.alloc(0);
  const entries: JournalEntry[] = [];
  let start = 0;
  for (let end = bytes.indexOf(NEWLINE); end >= 0; end = bytes.indexOf(NEWLINE, start)) {
    const line = bytes.subarray(start, end);
    // After a power loss the last line can have its end on disk, and zeros in place of its start.
    if (end === bytes.length - 1 && line.includes(0)) break;
    entries.push(parseLine(line, entries));
    start = end + 1;
  }
  return { entries, intactBytes: start, torn: bytes.subarray(start) };
}

function parseLine(line: Buffer, earlier: readonly JournalEntry[]): JournalEntry {
  const name = `${JOURNAL} line ${earlier.length + 1}`;
  const entry = parseStored(journalEntrySchema, line.toString(), name);
  if (entry.sha256 !== digestOf(entry) || !line.equals(Buffer.from(canonicalJson(entry)))) {
    const how = line.toString().endsWith("\r") ? ": it ends in CRLF, as after a checkout that converts text" : "";
    throw new CampaignError("damaged_evidence", `${name} was changed${how}`);
  }
  if (entry.seq !== earlier.length || entry.previous_sha256 !== (earlier.at(-1)?.sha256 ?? null)) {
    throw new CampaignError("damaged_evidence", `${name} does not follow the line before it`);
  }
  return entry;
}

function digestOf(entry: object): string {
  return sha256(canonicalJson({ ...entry, sha256: undefined }));
}

/** The entry that would follow `entries`. */
export function linked(entries: readonly JournalEntry[], event: JournalEvent): JournalEntry {
  const body = JSON.parse(
    JSON.stringify({
      ...event,
      schema_version: CAMPAIGN_FORMAT_VERSION,
      seq: entries.length,
      at: new Date().toISOString(),
      previous_sha256: entries.at(-1)?.sha256 ?? null,
    }),
  ) as object;
  // Read as a later command will read it, so that an entry which could not be read back is never written.
  return parseLine(Buffer.from(canonicalJson({ ...body, sha256: digestOf(body) })), entries);
}

export interface Journal {
  readonly entries: readonly JournalEntry[];
  /** Returns once the entry would survive a power loss. It is synchronous so that entries cannot overtake. */
  append(event: JournalEvent): void;
}

/** For the holder of the work directory's lock. */
export function journalWriter(dir: string, file: JournalFile): Journal {
  const entries = [...file.entries];
  let bytes = file.intactBytes;
  return {
    entries,
    append(event) {
      const entry = linked(entries, event);
      const line = Buffer.from(`${canonicalJson(entry)}\n`);
      const descriptor = fs.openSync(join(dir, JOURNAL), "a");
      try {
        // Drops a torn line, be it a crash's or that of an append which met a full disk.
        if (fs.fstatSync(descriptor).size > bytes) fs.ftruncateSync(descriptor, bytes);
        fs.appendFileSync(descriptor, line);
        fs.fsyncSync(descriptor);
      } finally {
        fs.closeSync(descriptor);
      }
      bytes += line.length;
      entries.push(entry);
    },
  };
}
