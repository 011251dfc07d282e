import type { Gate } from "@lanegate/core";
import type { KvGateId } from "@lanegate/schema";
import type { Case } from "./case.js";
import { ADVISERS } from "./gate-advice.js";
import { BLIND, type KvAdvice, setupAdvice } from "./setup-advice.js";

const GUESSES = ["prefix_lost", "no_state_at_prefix", "never_evicted", BLIND];

/** A why and a next step for the gates that did not pass, the likeliest cause first. */
export function adviceOn(facts: Case, gates: readonly Gate[]): KvAdvice[] {
  const isOpen = (wanted: string): boolean =>
    gates.some(
      ({ id, verdict, mandatory }) => id === wanted && (verdict === "fail" || (verdict === "unknown" && mandatory)),
    );
  const known = knownFromSetup(facts).filter((advice) => advice.gates.some(isOpen));
  const found = gates.flatMap((gate) => (isOpen(gate.id) ? [...ADVISERS[gate.id as KvGateId](facts, gate)] : []));
  const certain = [...stopAdvice(facts), ...found.filter(({ id }) => !GUESSES.includes(id)), ...known];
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

function stopAdvice({ run }: Case): KvAdvice[] {
  if (!run?.stopped || run.stopped.cause === "not_captured") return [];
  const { cause, detail } = run.stopped;
  const next = {
    request_failed: "Read the server's log. If a prompt was too long, lower --warm-tokens or --pressure-tokens.",
    over_budget: "Raise --max-requests or --max-total-tokens.",
    interrupted: "Run it again: each run has new documents, so this one does not warm the next.",
  }[cause];
  return [{ id: cause, gates: ["functional"], why: `The run stopped: ${detail}.`, next }];
}
