import type { Gate } from "@lanegate/core";
import type { KvGateId, KvPlan, KvServer } from "@lanegate/schema";
import type { Case } from "../judge/case.js";
import { cluesOf, setupOf } from "./clues.js";
import { ADVICE, BLIND, type Cause } from "./table.js";

/** Why some gates did not or will not pass, and what to do about it. */
export interface KvAdvice {
  readonly id: string;
  readonly gates: KvGateId[];
  readonly why: string;
  readonly next: string;
}

function lookUp<Known>(causes: readonly Cause<Known>[], known: Known, listedUnder: KvGateId[] = []): KvAdvice[] {
  const said = (text: Cause<Known>["why"]): string => (typeof text === "string" ? text : text(known));
  const found = causes.filter(({ when }) => when === undefined || when(known));
  return found
    .slice(0, found.findIndex(({ goOn }) => !goOn) + 1 || undefined)
    .map(({ id, gates = listedUnder, why, next }) => ({ id, gates, why: said(why), next: said(next) }));
}

/** What can be told from the server's set-up and the plan, before any traffic. */
export function setupAdvice(server: KvServer, plan: KvPlan): KvAdvice[] {
  return [ADVICE.telemetry, ADVICE.setup].flatMap((causes) => lookUp(causes, setupOf(server, plan)));
}

/** What may explain that this gate did not pass. */
export function gateAdvice(facts: Case, gate: Gate): KvAdvice[] {
  const [id, clues, stopped] = [gate.id as KvGateId, cluesOf(facts, gate), facts.run?.stopped];
  if (id === "functional" && stopped && (!clues.failed || stopped.cause === "request_failed")) return [];
  if (id === "host_restore" && (stopped || clues.changed === undefined)) return [];
  const misses = id === "cached_continuation" && clues.failed ? lookUp(ADVICE.miss, clues) : [];
  return [...misses, ...lookUp(ADVICE[id], clues, [id])];
}

const GUESSES = ["prefix_lost", "no_state_at_prefix", "never_evicted", BLIND];

/** A why and a next step for the gates that did not pass, the likeliest cause first. */
export function adviceOn(facts: Case, gates: readonly Gate[]): KvAdvice[] {
  const isOpen = (wanted: string): boolean =>
    gates.some(
      ({ id, verdict, mandatory }) => id === wanted && (verdict === "fail" || (verdict === "unknown" && mandatory)),
    );
  const known = knownFromSetup(facts).filter((advice) => advice.gates.some(isOpen));
  const found = gates.flatMap((gate) => (isOpen(gate.id) ? gateAdvice(facts, gate) : []));
  const stops = gates.slice(0, 1).flatMap((gate) => lookUp(ADVICE.stop, cluesOf(facts, gate), ["functional"]));
  const certain = [...stops, ...found.filter(({ id }) => !GUESSES.includes(id)), ...known];
  // A guess is left out once something certain explains its gate. Missing telemetry explains only what is unknown.
  const isExplained = (guess: KvAdvice): boolean =>
    certain.some(
      ({ id, gates }) => (id === BLIND) === (guess.id === BLIND) && gates.includes(guess.gates[0] as KvGateId),
    );
  const guesses = found.filter((advice) => GUESSES.includes(advice.id) && !isExplained(advice));
  const all = [...certain, ...guesses].sort((a, b) => Number(a.id === BLIND) - Number(b.id === BLIND));
  return all.filter(
    (advice, at) => all.findIndex(({ id, why }) => id === advice.id && (id !== BLIND || why === advice.why)) === at,
  );
}

function knownFromSetup({ run, stages, poolTokens }: Case): KvAdvice[] {
  if (run === null) return [];
  // Some builds show their host tier only once it has been used.
  const wasUsed = stages.some(({ main_kv_d2h_bytes, telemetry }) => main_kv_d2h_bytes || telemetry.external_tokens);
  const plan = { ...run.plan, pool_tokens: poolTokens ?? run.plan.pool_tokens };
  return setupAdvice({ ...run.server, host_tier: wasUsed || run.server.host_tier }, plan);
}
