import { canonicalJson } from "@lanegate/core";
import type { CampaignCandidate, LedgerAttempt } from "@lanegate/schema";
import { CampaignError } from "../errors.js";
import { entriesOf, historyOf } from "../journal/history.js";
import type { Journal } from "../journal/journal.js";
import type { Setting } from "../steps/setting.js";
import { openLedger } from "./ledger.js";

const PAST = { run: "run", bench: "benchmarked", tune: "tuned" };

export async function earlierAttempts(
  { ledgerDir }: Setting,
  candidates: readonly CampaignCandidate[],
): Promise<LedgerAttempt[]> {
  const ledger = openLedger(ledgerDir);
  const attempts = await Promise.all(candidates.map(({ sha256 }) => ledger.attemptsOf(sha256)));
  return attempts.flat().sort((a, b) => a.at.localeCompare(b.at));
}

/** `forbid` binds both ways: this campaign may follow no attempt, and no campaign may follow one that said it. */
export function refuseReplacement({ campaign }: Setting, attempts: readonly LedgerAttempt[]): void {
  const isOurRule = campaign.replacement === "forbid";
  const barrier = attempts.find(({ replacement }) => isOurRule || replacement === "forbid");
  if (barrier === undefined) return;
  const { candidate, kind, at, outcome } = barrier;
  const what = `${candidate.name} was already ${PAST[kind]} at ${at}${outcome ? ` (${outcome})` : ""}`;
  const message = `${what}, and ${isOurRule ? "this" : "that"} campaign says \`replacement: forbid\``;
  throw new CampaignError("replacement_forbidden", message);
}

/** The journal of a copy or a backup does not show that the packet has run since. The ledger does. */
export function refuseSpentCopy(packetSha256: string, attempts: readonly LedgerAttempt[]): void {
  const twin = attempts.find(({ packet_sha256 }) => packet_sha256 === packetSha256);
  if (twin === undefined) return;
  const outcome = twin.outcome === null ? "" : ` (${twin.outcome})`;
  const message = `this campaign had its one run at ${twin.at}, from another copy of the work directory${outcome}`;
  throw new CampaignError("packet_spent", message);
}

/** Journals the attempts, unless this step has already disclosed the same. */
export function disclose(journal: Journal, attempts: LedgerAttempt[]): void {
  const known = entriesOf(historyOf(journal.entries).latest?.entries, "disclosed").at(-1)?.attempts ?? [];
  if (canonicalJson(known) !== canonicalJson(attempts)) journal.append({ event: "disclosed", attempts });
}
