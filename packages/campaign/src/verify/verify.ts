import { argument, checkArguments, type Gate, overallVerdict, type Verdict, type WorkOptions } from "@lanegate/core";
import type { CampaignRecord, JournalEntry } from "@lanegate/schema";
import { harnessArgument, optionsArgument } from "../arguments.js";
import { CampaignError } from "../errors.js";
import { entriesOf, historyOf, sealedFilesOf } from "../journal/history.js";
import type { JournalFile } from "../journal/journal.js";
import type { LedgerOptions } from "../ledger/ledger.js";
import { missingEnding } from "../ledger/missing-ending.js";
import { findWorkDir } from "../load.js";
import type { Harness } from "../steps/setting.js";
import { EVIDENCE, JOURNAL, PACKETS, stepFolder } from "../store/layout.js";
import { sealFaults } from "../store/sealed-files.js";
import { JOURNAL_CUT_SHORT, VERDICT_MISSING } from "../work-dir/cause-of-death.js";
import { readBegunJournal } from "../work-dir/open.js";
import { isUnfinished } from "../work-dir/recover.js";
import { readRecord } from "../work-dir/status.js";
import { faultsOrDamage, gateOf } from "./findings.js";
import { judgementsGate } from "./judgements.js";
import { packetFaults } from "./packets.js";
import { recordFaults } from "./record.js";

export interface VerifyOptions extends WorkOptions, LedgerOptions {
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
  checkArguments("verify", {
    path: [argument.path, path],
    harness: [harnessArgument, harness],
    options: [optionsArgument, options],
  });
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
  const journalFaults = [...chainFaults, ...(await lostEndFaults(entries, options))];
  const gates = [gateOf("journal", journalFaults, `${entries.length} entries form one hash chain`)];
  if (chainFaults.length === 0) {
    gates.push(...(await evidenceGates(dir, harness, entries, options)), await endedGate(dir, journal));
    if (expected !== undefined) gates.push(digestGate(packetSha256, expected));
  }
  const verdict = overallVerdict(gates);
  const record = verdict === "pass" ? await readRecord(dir, entries) : null;
  return { dir, verdict, gates, record, packetSha256, journalSha256: entries.at(-1)?.sha256 ?? null };
}

/** Throws unless `verify` would find nothing wrong with a journal that was read already. */
export async function refuseUnlessIntact(
  dir: string,
  harness: Harness,
  entries: readonly JournalEntry[],
  options: VerifyOptions,
): Promise<void> {
  const gates = await evidenceGates(dir, harness, entries, options);
  const [lostEnd] = await lostEndFaults(entries, options);
  const reason = lostEnd ?? gates.find(({ verdict }) => verdict === "fail")?.reason;
  if (reason !== undefined) throw new CampaignError("not_intact", `the evidence is not intact: ${reason}`);
}

/** A copy that was never spent lacks the ending of its twin with good reason. */
async function lostEndFaults(entries: readonly JournalEntry[], options: LedgerOptions): Promise<string[]> {
  if (historyOf(entries).consumed === undefined) return [];
  const classified = entriesOf(entries, "ended").find(({ cause }) => cause?.classification === JOURNAL_CUT_SHORT);
  const fault = classified?.cause?.message ?? (await missingEnding(entries, options));
  return fault === undefined ? [] : [`${JOURNAL} has lost its end: ${fault}`];
}

async function evidenceGates(
  dir: string,
  harness: Harness,
  entries: readonly JournalEntry[],
  { signal }: WorkOptions,
): Promise<Gate[]> {
  const files = await filesGate(dir, entries);
  signal?.throwIfAborted();
  return [
    files,
    gateOf("packets", await packetFaults(dir, entries), "what was frozen is what was rehearsed"),
    await judgementsGate(dir, harness, entries),
    gateOf("record", await recordFaults(dir, entries), "it says what the journal shows"),
  ];
}

async function filesGate(dir: string, entries: readonly JournalEntry[]): Promise<Gate> {
  const sealed = sealedFilesOf(entries);
  const { open } = historyOf(entries);
  const isBeingWritten = (path: string): boolean => open !== undefined && path.startsWith(`${stepFolder(open.start)}/`);
  const faults = await sealFaults(dir, [PACKETS, EVIDENCE], sealed, isBeingWritten);
  return gateOf("files", faults, `${sealed.length} sealed files are unchanged, and none was added`);
}

async function endedGate(dir: string, journal: JournalFile): Promise<Gate> {
  const ended = gateOf("ended", [], "every step ran to an end, and has its record");
  const doubt = entriesOf(journal.entries, "ended").find(({ cause }) => cause?.classification === VERDICT_MISSING);
  if (doubt?.cause) return { ...ended, verdict: "unknown", reason: doubt.cause.message };
  if (!(await isUnfinished(dir, journal))) return ended;
  const what = journal.torn.length > 0 ? "the last line of journal.jsonl is torn" : "the last step has not ended";
  return { ...ended, verdict: "unknown", reason: `${what}; if its process is dead, \`status\` classifies it` };
}

function digestGate(found: string | null, expected: string): Gate {
  const fault = found === null ? "nothing is frozen" : `the frozen plan's digest is ${found}, not ${expected}`;
  const gate = gateOf("digest", found === expected ? [] : [fault], "the frozen plan is the one expected");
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
