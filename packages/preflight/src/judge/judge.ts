import {
  type Gate,
  type ObserverFailure,
  overallVerdict,
  type PreflightObservations,
  type PreflightPlan,
  type Verdict,
} from "@lanegate/schema";
import { type CardFinding, type CardState, judgeLook, type Occupant } from "./card.js";
import { storageGates } from "./storage.js";
import { warningsOf } from "./warnings.js";
import { watchedMs } from "./window.js";

/** One card over the window. The figures are of the look that decided. */
export interface CardVerdict {
  readonly id: string;
  readonly name: string;
  readonly device_id: number | null;
  readonly state: CardState;
  readonly reason: string;
  readonly memory_used_bytes: number | null;
  readonly unexplained_bytes: number | null;
  readonly tolerance_bytes: number;
  readonly processes: Occupant[];
  readonly failure: ObserverFailure | null;
}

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

const VERDICTS: Record<CardState, Verdict> = { idle: "pass", busy: "fail", unknown: "unknown" };

/** Pure: the same observations always get the same gates. */
export function judgePreflight(plan: PreflightPlan, observations: PreflightObservations): PreflightJudgement {
  const looks = observations.looks.slice(observations.settling_looks);
  const [coveredMs, windowMs] = [watchedMs(plan, looks), observations.window_ms];
  const isCovered = looks.length > 0 && coveredMs >= windowMs;
  const seen = looks.flatMap((look) => judgeLook(plan, observations.observers, look));
  const findings = observations.cards.map(({ id }) => decidingFinding(seen.filter((finding) => finding.id === id)));
  const cards = observations.cards.map((card, at) => cardVerdict(card, findings[at], isCovered, observations));

  const cardGates = [...coverageGates(observations), ...cards.map(cardGate)];
  const windowGate: Gate = {
    id: "idle_window",
    verdict: isCovered ? "pass" : "unknown",
    mandatory: true,
    observed: coveredMs,
    threshold: windowMs,
    reason:
      windowMs === 0 && isCovered
        ? "one look"
        : `${looks.length} looks over ${seconds(coveredMs)} of ${seconds(windowMs)}`,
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
    warnings: warningsOf(plan, observations),
    cards,
    accepted_mode: overallVerdict([...cardGates, windowGate]) === "pass" ? acceptedMode(cards) : null,
    row_count: allListed ? rows.flat().length : null,
    device_ids: cards.flatMap(({ device_id }) => device_id ?? []),
    foreign_processes: allListed || strangers.size > 0 ? strangers.size : null,
  };
}

function decidingFinding(findings: CardFinding[]): CardFinding | undefined {
  const first = (state: CardState): CardFinding | undefined => findings.find((finding) => finding.state === state);
  return first("busy") ?? first("unknown") ?? findings.at(-1);
}

function cardVerdict(
  { id, name }: PreflightObservations["cards"][number],
  finding: CardFinding | undefined,
  isCovered: boolean,
  { server, host }: PreflightObservations,
): CardVerdict {
  let { state, reason } = finding ?? { state: "unknown" as CardState, reason: "it was never looked at" };
  if (state === "idle" && !isCovered) [state, reason] = ["unknown", "idle so far, but the window was cut short"];
  // The user of the card may be the very server that we could not find, or that the driver knows by another pid.
  const serverIsSeen = finding?.occupants.some(({ role }) => role === "server");
  if (state === "busy" && server?.local && !serverIsSeen && (!server.found || host.in_pid_namespace || host.wsl)) {
    [state, reason] = [
      "unknown",
      `${reason}; that may be the server under test, whose processes cannot be told from here`,
    ];
  }
  return {
    id,
    name: finding?.reading.name ?? name,
    device_id: finding?.reading.device_id ?? null,
    state,
    reason,
    memory_used_bytes: finding?.reading.memory_used_bytes ?? null,
    unexplained_bytes: finding?.unexplainedBytes ?? null,
    tolerance_bytes: finding?.toleranceBytes ?? 0,
    processes: finding?.occupants ?? [],
    failure: finding?.reading.failure ?? null,
  };
}

function cardGate({ id, state, reason, processes, unexplained_bytes, tolerance_bytes, failure }: CardVerdict): Gate {
  const foreign = processes.filter(({ role }) => role === "foreign").length;
  return {
    id: `idle:${id}`,
    verdict: VERDICTS[state],
    mandatory: true,
    observed: { state, foreign_processes: failure && foreign === 0 ? null : foreign, unexplained_bytes },
    threshold: { state: "idle", foreign_processes: 0, unexplained_bytes: tolerance_bytes },
    reason,
  };
}

/** Watching no card is only right when none is in use. */
function coverageGates({ cards, cards_guessed, discovery_failure, server }: PreflightObservations): Gate[] {
  const mayUseCard = cards.length === 0 && cards_guessed && server?.local && server.uses_gpu !== false;
  const unwatched = `the server ${server?.uses_gpu ? "has opened" : "may have opened"} a card, and none is watched`;
  const reason = discovery_failure?.message ?? (mayUseCard ? unwatched : null);
  return reason === null
    ? []
    : [{ id: "cards", verdict: "unknown", mandatory: true, observed: null, threshold: null, reason }];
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
  const { id, reason } = failing.find((gate) => !gate.reason.startsWith("idle so far")) ?? (failing[0] as Gate);
  if (id.startsWith("storage_")) return `the storage is not as declared: ${reason}`;
  if (!id.startsWith("idle:")) return `cannot tell whether the cards are idle: ${reason}`;
  return verdict === "fail"
    ? `card ${id.slice(5)} is not idle: ${reason}`
    : `cannot tell whether card ${id.slice(5)} is idle: ${reason}`;
}

function seconds(ms: number): string {
  return `${Number((ms / 1000).toFixed(1))} s`;
}
