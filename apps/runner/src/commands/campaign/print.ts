import type { Gate } from "@lanegate/core";
import type { CampaignRecord, StageSummary } from "@lanegate/schema";
import type { CampaignStatus, Verification } from "@lanegate/stages";
import { colors } from "../../terminal/colors.js";
import { gateTable, verdictLine, warningLine } from "../../terminal/gates.js";
import { plain, shownPath, table } from "../../terminal/text.js";

export function statusJson({ dir, state, record }: CampaignStatus): object {
  const { verdict, gates, headline, status, next_action, authorization } = record;
  const packet_sha256 = authorization?.packet_sha256 ?? null;
  return { verdict, gates, headline, state, status, packet_sha256, next_action, dir, record };
}

/** The verdict, each stage's gates, then what a reader must know and do. */
export function statusText({ dir, state, record }: CampaignStatus): string {
  const [headline = "", ...details] = record.headline.split("\n");
  const lead =
    state === "running" ? `${colors.bold("RUNNING")}  ${plain(headline)}` : verdictLine(record.verdict, headline);
  const checks = record.gates.filter(({ id }) => id.startsWith("check."));
  return paragraphs([
    [lead, ...details.map((line) => plain(line))].join("\n"),
    checks.length > 0 && `${colors.bold("checks")}\n${gateTable(checks)}`,
    ...record.stages.map((stage) => stageText(stage, record)),
    record.warnings.map(warningLine).join("\n"),
    facts([...extentOf(record), ...disclosuresOf(record), ...standingOf({ dir, state, record })]),
  ]);
}

export function verificationText({ verdict, gates, record, packetSha256, journalSha256 }: Verification): string {
  const decisive = gates.find((gate) => gate.verdict === verdict) as Gate;
  return paragraphs([
    verdictLine(verdict, verdict === "pass" ? "the evidence is intact" : decisive.reason),
    gateTable(gates),
    record !== null &&
      facts([
        ["campaign", record.lane],
        ["outcome", `${record.step} ${PAST[record.verdict]}: ${record.headline}`],
        ["plan digest", packetSha256],
        ["journal digest", journalSha256],
      ]),
  ]);
}

type Fact = readonly [name: string, value: string | null | undefined | false];

const PAST = { pass: "passed", fail: "failed", unknown: "could not decide" };

const STATES: Record<CampaignStatus["state"], string> = {
  unprepared: "not prepared",
  prepared: "prepared",
  frozen: "frozen; its one run is still to come",
  running: "running",
  spent: "over; its one run is used",
};

/** The names in the record that would tell a newcomer nothing. */
const NAMES: Record<string, string> = {
  coordinator_killed: "the process was killed",
  drift: "something changed after `prepare`",
  frozen_idle_parser_schema_mismatch: "the tool that watches the cards printed something unknown",
  harness_fault: "a fault in Lanegate",
  inexact: "wrong results",
  packet_spent: "another copy had the one run",
  unmeasured: "not measured",
};

function inWords(name: string): string {
  return NAMES[name] ?? name.replace("_gate_", "_check_").replaceAll("_", " ");
}

function stageText({ stage, mode, headline, gates }: StageSummary, record: CampaignRecord): string {
  const title = colors.bold(plain(mode === "smoke" ? `${stage} (candidate started once, untimed)` : stage));
  const isSaidElsewhere = headline === record.headline || gates.some(({ reason }) => reason === headline);
  return `${isSaidElsewhere ? title : `${title}  ${plain(headline)}`}\n${gateTable(gates)}`;
}

function extentOf({
  step,
  stage_cut_short: cut,
  stages_not_run,
  rehearsal,
  decision,
  root_cause,
}: CampaignRecord): Fact[] {
  const kept = cut?.kept.length ? ` (kept: ${cut.kept.join(", ")})` : "";
  const estimateMs = step === "run" ? null : rehearsal.run_estimate_ms;
  return [
    ["unfinished", cut !== null && cut.stage + kept],
    ["not run", step !== "freeze" && stages_not_run.join(", ")],
    ["cause", root_cause && root_cause.classification !== "in_progress" && inWords(root_cause.classification)],
    ["conclusion", decision?.component_conclusion && inWords(decision.component_conclusion)],
    ["run length", estimateMs !== null && `about ${duration(estimateMs)}`],
  ];
}

function disclosuresOf({ earlier_attempts, smoke_starts, unspent_runs }: CampaignRecord): Fact[] {
  const times = ({ length }: readonly unknown[]): string => (length === 1 ? "once" : `${length} times`);
  const latest = earlier_attempts.at(-1);
  const outcome = latest?.outcome ? `, ${latest.outcome}` : "";
  return [
    ["disclosed", latest && `tried ${times(earlier_attempts)} before (last: ${latest.kind} at ${latest.at}${outcome})`],
    ["disclosed", smoke_starts.length > 0 && `started ${times(smoke_starts)} in \`prepare\`, untimed`],
    ["disclosed", unspent_runs.length > 0 && `a run stopped ${times(unspent_runs)} before it reached the candidate`],
  ];
}

function standingOf({ dir, state, record }: CampaignStatus): Fact[] {
  return [
    ["state", `${STATES[state]} (profile ${record.profile})`],
    ["digest", record.authorization?.packet_sha256],
    ["evidence", shownPath(dir)],
    ["next", record.next_action],
  ];
}

function facts(rows: readonly Fact[]): string {
  return table(rows.flatMap(([name, value]) => (value ? [[colors.dim(name), plain(value)]] : [])));
}

function paragraphs(parts: readonly (string | false)[]): string {
  return parts.filter(Boolean).join("\n\n");
}

function duration(ms: number): string {
  return ms < 120_000 ? `${Math.max(1, Math.round(ms / 1000))} s` : `${Math.round(ms / 60_000)} min`;
}
