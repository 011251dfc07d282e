import { type CampaignRecord, type Gate, overallVerdict, type Verdict, type WorkOptions } from "@lanegate/schema";
import { CampaignError } from "../errors.js";
import { historyOf, sealedFilesOf } from "../journal/history.js";
import type { JournalFile } from "../journal/journal.js";
import { findWorkDir } from "../load.js";
import type { Harness } from "../steps/setting.js";
import { EVIDENCE, PACKETS, stepFolder } from "../store/layout.js";
import { sealFaults } from "../store/sealed-files.js";
import { readBegunJournal } from "../work-dir/open.js";
import { isUnfinished } from "../work-dir/recover.js";
import { readRecord } from "../work-dir/status.js";
import { faultsOrDamage, gateOf } from "./findings.js";
import { judgementFaults } from "./judgements.js";
import { packetFaults } from "./packets.js";
import { recordFaults } from "./record.js";

export interface VerifyOptions extends WorkOptions {
  /** The digest that `freeze` printed, as it was committed or posted. */
  readonly expect?: string;
}

export interface Verification {
  readonly dir: string;
  /** Whether the evidence is intact. An intact loss passes. */
  readonly verdict: Verdict;
  readonly gates: Gate[];
  /** `null` unless the evidence is intact. */
  readonly record: CampaignRecord | null;
  readonly packetSha256: string | null;
  /** The head of the journal, which binds all evidence and the record. */
  readonly journalSha256: string | null;
}

/** Checks a work directory against its journal, and recomputes every gate. It writes nothing and starts nothing. */
export async function verify(path: string, harness: Harness, options: VerifyOptions = {}): Promise<Verification> {
  const dir = findWorkDir(path);
  const expected = options.expect === undefined ? undefined : parseDigest(options.expect);
  options.onProgress?.({ task: "verifying the evidence" });

  let journal: JournalFile = { entries: [], intactBytes: 0, torn: Buffer.alloc(0) };
  const chainFaults = await faultsOrDamage(async () => {
    journal = await readBegunJournal(dir);
    return [];
  });
  const { entries } = journal;
  const packetSha256 = historyOf(entries).frozen?.packet.sha256 ?? null;
  const gates = [gateOf("journal", chainFaults, `${entries.length} entries form one hash chain`)];
  if (chainFaults.length === 0) {
    gates.push(await filesGate(dir, journal));
    gates.push(gateOf("packets", await packetFaults(dir, entries), "what was frozen is what was rehearsed"));
    options.signal?.throwIfAborted();
    gates.push(gateOf("gates", await judgementFaults(dir, harness, entries), "each follows from the observations"));
    gates.push(gateOf("record", await recordFaults(dir, entries), "it says what the journal shows"));
    gates.push(await endedGate(dir, journal));
    if (expected !== undefined) gates.push(digestGate(packetSha256, expected));
  }
  const verdict = overallVerdict(gates);
  const record = verdict === "pass" ? await readRecord(dir, entries) : null;
  return { dir, verdict, gates, record, packetSha256, journalSha256: entries.at(-1)?.sha256 ?? null };
}

async function filesGate(dir: string, { entries }: JournalFile): Promise<Gate> {
  const sealed = sealedFilesOf(entries);
  const { open } = historyOf(entries);
  const isBeingWritten = (path: string): boolean => open !== undefined && path.startsWith(`${stepFolder(open.start)}/`);
  const faults = await sealFaults(dir, [PACKETS, EVIDENCE], sealed, isBeingWritten);
  return gateOf("files", faults, `${sealed.length} sealed files are unchanged, and none was added`);
}

async function endedGate(dir: string, journal: JournalFile): Promise<Gate> {
  const ended = gateOf("ended", [], "every step has its ending and its record");
  if (!(await isUnfinished(dir, journal))) return ended;
  const what = journal.torn.length > 0 ? "the last line of journal.jsonl is torn" : "the last step has not ended";
  return { ...ended, verdict: "unknown", reason: `${what}; if its process is dead, \`status\` classifies it` };
}

function digestGate(found: string | null, expected: string): Gate {
  const fault = found === null ? "no packet is frozen" : `the packet's digest is ${found}, not ${expected}`;
  const gate = gateOf("digest", found === expected ? [] : [fault], "the packet is the one expected");
  return { ...gate, observed: found, threshold: expected };
}

function parseDigest(text: string): string {
  const digest = /^(?:sha256:)?([0-9a-f]{64})$/.exec(text.trim().toLowerCase())?.[1];
  if (digest !== undefined) return digest;
  throw new CampaignError(
    "bad_option",
    `\`${text}\` is not a digest: expected the 64 hex digits that \`freeze\` printed`,
  );
}
