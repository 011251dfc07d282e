import type { Gate } from "@lanegate/core";
import type { KvGateId } from "@lanegate/schema";
import { answerAdvice } from "./answer-advice.js";
import { type Case, listed } from "./case.js";
import { missAdvice, notCapturedAdvice } from "./miss-advice.js";
import { REMEDIES } from "./remedies.js";
import { reuseOf } from "./reuse.js";
import { about, BLIND, type KvAdvice, pressureUnderPool } from "./setup-advice.js";

type Adviser = (facts: Case, gate: Gate) => Iterable<KvAdvice>;

/** For each gate, what may explain that it did not pass. */
export const ADVISERS: Record<KvGateId, Adviser> = {
  functional: answerAdvice,

  *accounting(_facts, gate) {
    if (gate.verdict === "unknown") {
      const next = "Give a log or metrics page that stays readable through the run (--server-log, --metrics-url).";
      yield about(gate, BLIND, `The server's own counts are incomplete: ${gate.reason}.`, next);
    } else if (gate.reason.includes("restarted")) {
      const next = "Find out from its log why it ended (often memory), and run again.";
      yield about(gate, "restarted", "The server restarted, which empties its cache and its counters.", next);
    } else if (gate.reason.includes("foreign traffic")) {
      const next = "Stop the other clients, health checks that generate included, and run again.";
      yield about(
        gate,
        "foreign_traffic",
        "Another client used the server, and its counters cover every client.",
        next,
      );
    } else {
      const next = "Check that --server-log is this server's, and that --metrics-url names every replica.";
      yield about(gate, "counts_differ", "The server's records do not add up to the requests that were sent.", next);
    }
  },

  *warm_captured(facts, gate) {
    if (gate.verdict === "fail") yield notCapturedAdvice(facts);
    else if (facts.stage("warm")) {
      const next = "Check that --server-log is this server's, and that --log-stats-interval-ms is above 0.";
      yield about(gate, BLIND, "No `throughput` record followed the warm request.", next);
    }
  },

  *pressure({ poolTokens }, gate) {
    if (typeof gate.observed !== "number") return;
    if (poolTokens === null)
      yield about(gate, "pool_unknown", "The file does not say how large the pool was.", "Give --pool-tokens N.");
    else if (gate.verdict === "fail") yield pressureUnderPool(gate.observed, poolTokens);
  },

  *cached_continuation(facts, gate) {
    const { branches, hit, missed } = reuseOf(facts);
    if (gate.verdict === "fail") yield* missAdvice(facts);
    if (hit.length + missed.length < branches.length) {
      const why = "The server does not report how many tokens it reused.";
      yield about(gate, "reporting_flag_missing", why, REMEDIES[facts.engine].cachedTokens);
    } else if (gate.verdict === "unknown" && hit.length > 0 && !facts.run?.stopped) {
      const next = "Begin the warm document with a fresh nonce, and check that the server's count is real.";
      yield about(gate, "warm_was_cached", "The warm request was already cached.", next);
    }
  },

  *host_restore(facts, gate) {
    const { missed, notes } = reuseOf(facts);
    const telemetry = facts.stage("changed")?.telemetry;
    if (telemetry === undefined || facts.run?.stopped) return;
    if (gate.verdict === "fail" && missed.length === 0 && (notes.length > 0 || telemetry.storage_tokens)) {
      const next = `${REMEDIES[facts.engine].hostSize}, so that the prefix stays in host memory.`;
      yield about(gate, "host_tier_too_small", `The server says: ${listed(notes) || gate.reason}.`, next);
    } else if (gate.verdict === "fail" && missed.length === 0) {
      const next = "Check --pool-tokens, then raise --pressure-ratio: not every cache evicts its oldest entry first.";
      yield about(
        gate,
        "never_evicted",
        "The prefix seems to have stayed on the device, so nothing had to be restored.",
        next,
      );
    } else if (gate.verdict === "unknown" && telemetry.preemptions) {
      const next = "Lower --max-output-tokens, or use --branch-order in-turn.";
      yield about(gate, "preempted", "Requests were paused, and resuming one also copies to the device.", next);
    } else if (gate.verdict === "unknown" && !gate.reason.includes("came back")) {
      yield about(gate, BLIND, "No record names the tier that served the branches.", REMEDIES[facts.engine].tiers);
    }
  },

  *memory(_facts, gate) {
    const next = "Shrink the host tier or raise the limit, turn swap off, and run in a fresh cgroup.";
    yield about(
      gate,
      "memory_short",
      "The server's cgroup ran short of memory, or did not last through the run.",
      next,
    );
  },
};
