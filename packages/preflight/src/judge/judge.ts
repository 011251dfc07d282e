import { argument, checkArguments, counted, type Gate, overallVerdict, type Verdict } from "@lanegate/core";
import type { PreflightObservations, PreflightPlan } from "@lanegate/schema";
import { planArgument } from "../arguments.js";
import { judgeLook } from "./card.js";
import { type CardVerdict, CUT_SHORT, cardGate, cardVerdict, decidingFinding } from "./card-verdict.js";
import { coverageGates } from "./coverage.js";
import { storageGates } from "./storage.js";
import { warningsOf } from "./warnings.js";
import { watchedMs } from "./window.js";
import { seconds } from "./words.js";

export interface PreflightJudgement {
  readonly verdict: Verdict;
  readonly headline: string;
  readonly gates: Gate[];
  readonly warnings: string[];
  readonly cards: CardVerdict[];
  /** Who was on the cards when they passed. `null` unless they did. */
  readonly accepted_mode:
    | "self_observer_rows"
    | "empty_process_list"
    | "allowed_processes"
    | "server_under_test"
    | "no_cards"
    | null;
  /** The observer's rows on the watched cards, its own included. */
  readonly row_count: number | null;
  readonly device_ids: number[];
  readonly foreign_processes: number | null;
}

/** Pure: the same observations always get the same gates. */
export function judgePreflight(plan: PreflightPlan, observations: PreflightObservations): PreflightJudgement {
  checkArguments("judgePreflight", {
    plan: [planArgument, plan],
    observations: [argument.having("looks", "cards", "observers", "host", "storage"), observations],
  });
  const looks = observations.looks.slice(observations.settling_looks);
  const [coveredMs, windowMs] = [watchedMs(plan, looks), observations.window_ms];
  const isCovered = looks.length > 0 && coveredMs >= windowMs;
  const seen = looks.flatMap((look) => judgeLook(plan, observations, look));
  const findings = observations.cards.map(({ id }) => decidingFinding(seen.filter((finding) => finding.id === id)));
  const cards = observations.cards.map((card, at) => cardVerdict(card, findings[at], isCovered, observations));

  const cardGates = [...coverageGates(observations), ...cards.map(cardGate)];
  const windowGate: Gate = {
    id: "idle_window",
    verdict: isCovered ? "pass" : "unknown",
    mandatory: true,
    observed: { ms: coveredMs },
    threshold: { ms: windowMs },
    reason:
      windowMs === 0 && isCovered
        ? "one look"
        : `${counted(looks.length, "look")} over ${seconds(coveredMs)} of ${seconds(windowMs)}`,
  };
  const gates = [
    ...cardGates.map((gate) => ({ ...gate, mandatory: plan.require_idle })),
    windowGate,
    ...storageGates(plan, observations.storage),
  ];
  const verdict = overallVerdict(gates);
  const rows = findings.map((finding) => finding?.reading.processes ?? null);
  const strangers = new Set(
    cards.flatMap(({ processes }) => processes.filter(({ role }) => role === "foreign")).map(({ pid }) => pid),
  );
  const allListed = !rows.includes(null) && observations.discovery_failure === null;
  return {
    verdict,
    headline: headlineOf(verdict, gates, cards, windowMs),
    gates,
    warnings: warningsOf(plan, observations, cards),
    cards,
    accepted_mode: overallVerdict([...cardGates, windowGate]) === "pass" ? acceptedMode(cards) : null,
    row_count: allListed ? rows.flat().length : null,
    device_ids: cards.flatMap(({ device_id }) => device_id ?? []),
    foreign_processes: allListed || strangers.size > 0 ? strangers.size : null,
  };
}

function acceptedMode(cards: CardVerdict[]): PreflightJudgement["accepted_mode"] {
  const roles = new Set(cards.flatMap(({ processes }) => processes.map(({ role }) => role)));
  if (cards.length === 0) return "no_cards";
  if (roles.has("server")) return "server_under_test";
  if (roles.has("allowed")) return "allowed_processes";
  return roles.has("observer") ? "self_observer_rows" : "empty_process_list";
}

function headlineOf(verdict: Verdict, gates: Gate[], cards: CardVerdict[], windowMs: number): string {
  if (verdict === "pass") {
    if (gates.some((gate) => gate.verdict !== "pass")) return "idleness is not proved, and not required";
    if (cards.length === 0) return "no card is in use";
    const span = windowMs === 0 ? "at one look" : `for ${seconds(windowMs)}`;
    return `${cards.length === 1 ? "the card was" : `all ${cards.length} cards were`} idle ${span}`;
  }
  const failing = gates.filter((gate) => gate.mandatory && gate.verdict === verdict);
  const { id, reason } = failing.find((gate) => gate.reason !== CUT_SHORT) ?? (failing[0] as Gate);
  if (id.startsWith("storage_")) return `the storage is not as declared: ${reason}`;
  if (!id.startsWith("idle:")) return `cannot tell whether the cards are idle: ${reason}`;
  const card = id.slice("idle:".length);
  return verdict === "fail"
    ? `card ${card} is not idle: ${reason}`
    : `cannot tell whether card ${card} is idle: ${reason}`;
}
