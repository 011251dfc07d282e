/** Every reason that a KV run does not pass, with what to do about it. */
import { counted, grouped } from "@lanegate/core";
import type { KvGateId } from "@lanegate/schema";
import { listed } from "../judge/case.js";
import type { Clues, Setup } from "./clues.js";

export interface Cause<Known> {
  readonly id: string;
  /** What it explains. By default, the gate that it is listed under. */
  readonly gates?: KvGateId[];
  /** Always, if left out. */
  readonly when?: (known: Known) => unknown;
  /** The first cause in a list that applies ends the list, unless it says this. */
  readonly goOn?: true;
  readonly why: string | ((known: Known) => string);
  readonly next: string | ((known: Known) => string);
}

/** The id of advice about telemetry that is not there. */
export const BLIND = "telemetry_missing";

const REUSE: KvGateId[] = ["cached_continuation", "host_restore"];
const WATCHED: KvGateId[] = ["accounting", "host_restore"];
const LONGER = "Raise --max-output-tokens, since reasoning counts against it.";
const MOVE_THE_END = "Use --shape appended or --boundary explicit, and a longer --warm-tokens.";

const enlarge = ({ remedies }: Setup | Clues): string =>
  `${remedies.hostSize} until it holds the warm prompt and all the pressure.`;

const NOT_CAPTURED: Cause<Clues> = {
  id: "warm_not_captured",
  gates: ["warm_captured", ...REUSE],
  when: ({ stage }) => stage("warm")?.captures_completed === 0,
  why: ({ run }) =>
    run?.plan.boundary === "explicit"
      ? "The warm stage captured nothing, although its boundary was marked."
      : "The warm stage captured nothing. NInfer may decline a new prefix that has no marked boundary when its catalogue is full.",
  next: ({ run }) =>
    run?.plan.boundary === "explicit"
      ? "Restart NInfer to empty its catalogue, or raise --max-shared-prefixes and --host-state-slots."
      : "Mark an explicit cache boundary with --boundary explicit, which puts prompt_cache_breakpoint on the warm turn.",
};

function underPool<Known>(sizes: (known: Known) => readonly [tokens: number, pool: number]): Cause<Known> {
  return {
    id: "pressure_under_pool",
    gates: ["pressure", "host_restore"],
    why(known) {
      const [tokens, pool] = sizes(known).map((size) => grouped(size));
      return `The pressure, ${tokens} tokens, is under the pool of ${pool}, so the prefix may never leave the device.`;
    },
    next(known) {
      const [tokens, pool] = sizes(known);
      return `Send at least ${grouped(pool - tokens + 1)} more: raise --pressure-ratio or --pressure-requests, and the budget if need be.`;
    },
  };
}

type Table = Record<"telemetry" | "setup", readonly Cause<Setup>[]> &
  Record<KvGateId | "stop" | "miss", readonly Cause<Clues>[]>;

export const ADVICE: Table = {
  telemetry: [
    {
      id: BLIND,
      gates: WATCHED,
      when: ({ engine }) => engine === "generic",
      why: "The engine is not recognised, and usage alone shows neither tiers nor other clients.",
      next: "Name the engine with --engine, or settle for reuse alone with --optional accounting,host_restore.",
    },
    {
      id: BLIND,
      gates: WATCHED,
      when: ({ engine }) => engine === "ollama",
      why: "Ollama shows neither tiers nor other clients.",
      next: ({ remedies }) => remedies.tiers,
    },
    {
      id: BLIND,
      gates: WATCHED,
      when: ({ engine, reads_log }) => engine === "ninfer" && !reads_log,
      why: "NInfer shows captures, restores and other clients only in its request log.",
      next: "Start NInfer with --request-log-jsonl FILE, and give that file as --server-log.",
    },
    {
      id: BLIND,
      gates: ["host_restore"],
      when: ({ engine, stats_interval_ms }) => engine === "ninfer" && stats_interval_ms === 0,
      why: "This log has no `throughput` records, which count captures and transfers.",
      next: "Start a current NInfer with --log-stats-interval-ms above 0.",
    },
    {
      id: BLIND,
      gates: ["host_restore"],
      when: ({ engine, reads_log }) => engine === "llama-server" && !reads_log,
      goOn: true,
      why: "llama-server shows a restore only in its log.",
      next: "Keep its output in a file (or use --log-file), and give that file as --server-log.",
    },
    {
      id: BLIND,
      gates: ["accounting"],
      when: ({ engine, reads_log, metrics_urls }) => engine === "llama-server" && !reads_log && !metrics_urls[0],
      why: "Nothing shows other clients' requests.",
      next: "Start llama-server with --metrics.",
    },
    {
      id: BLIND,
      gates: WATCHED,
      when: ({ engine, metrics_urls }) => engine === "vllm" && !metrics_urls[0],
      why: "vLLM's /metrics cannot be read.",
      next: "Start vLLM without --disable-log-stats, or give --metrics-url.",
    },
    {
      id: BLIND,
      gates: ["accounting"],
      when: ({ engine, metrics_urls }) => engine === "sglang" && !metrics_urls[0],
      why: "SGLang's /metrics cannot be read.",
      next: "Start SGLang with --enable-metrics, or give --metrics-url.",
    },
  ],

  setup: [
    {
      id: "prefix_reuse_off",
      gates: ["warm_captured", ...REUSE],
      when: ({ prefix_reuse }) => prefix_reuse === false,
      goOn: true,
      why: "Prefix reuse is switched off.",
      next: ({ remedies }) => remedies.prefixReuse,
    },
    {
      id: "host_tier_off",
      gates: REUSE,
      when: ({ host_tier }) => host_tier === false,
      goOn: true,
      why: "The host tier is off, so an evicted prefix is lost.",
      next: ({ remedies }) => remedies.hostTier,
    },
    {
      id: "host_tier_too_small",
      gates: REUSE,
      when: (setup) => (setup.host_capacity_tokens ?? Infinity) < setup.plan.warm_tokens + setup.pressureTokens,
      goOn: true,
      why: ({ host_capacity_tokens: held, plan, pressureTokens }) =>
        `The host tier holds ${grouped(held ?? 0)} tokens, and the traffic has ${grouped(plan.warm_tokens + pressureTokens)}.`,
      next: enlarge,
    },
    {
      ...underPool<Setup>(({ pressureTokens, plan }) => [pressureTokens, plan.pool_tokens]),
      when: ({ pressureTokens, plan }) => pressureTokens <= plan.pool_tokens && !plan.top_up,
    },
  ],

  stop: Object.entries({
    request_failed: "Read the server's log. If a prompt was too long, lower --warm-tokens or --pressure-tokens.",
    over_budget: "Raise --max-requests or --max-total-tokens.",
    interrupted: "Run it again: each run has new documents, so this one does not warm the next.",
  }).map(([id, next]) => ({
    id,
    when: ({ run }) => run?.stopped?.cause === id,
    why: ({ run }) => `The run stopped: ${run?.stopped?.detail}.`,
    next,
  })),

  functional: [
    {
      id: "model_cannot_answer",
      when: ({ byNonce, isWrongCold }) => byNonce && isWrongCold,
      why: "Answers were wrong even where no cache was involved.",
      next: ({ isCutOff }) => `${isCutOff ? `${LONGER} ` : ""}For a model too small to answer, use --answers control.`,
    },
    {
      id: "answer_cut_off",
      when: ({ byNonce, isCutOff, run }) => byNonce && (isCutOff || run === null),
      why: "Some requests did not end with a normal stop.",
      next: LONGER,
    },
    {
      id: "wrong_after_reuse",
      when: ({ failed }) => failed,
      why: "Only the branches' answers are wrong: the reused cache may be damaged.",
      next: "Run again with --keep-text to read the answers, and with the host tier off to see whether it is the cause.",
    },
    {
      id: "empty_answers",
      when: ({ missed }) => missed.length === 0,
      why: "The model ended its turn without a word.",
      next: `Force some with --extra-body '{"ignore_eos":true}'.`,
    },
  ],

  accounting: [
    {
      id: BLIND,
      when: ({ failed }) => !failed,
      why: ({ gate }) => `The server's own counts are incomplete: ${gate.reason}.`,
      next: "Give a log or metrics page that stays readable through the run (--server-log, --metrics-url).",
    },
    {
      id: "restarted",
      when: ({ gate }) => gate.reason.includes("restarted"),
      why: "The server restarted, which empties its cache and its counters.",
      next: "Find out from its log why it ended (often memory), and run again.",
    },
    {
      id: "foreign_traffic",
      when: ({ gate }) => gate.reason.includes("foreign traffic"),
      why: "Another client used the server, and its counters cover every client.",
      next: "Stop the other clients, health checks that generate included, and run again.",
    },
    {
      id: "counts_differ",
      why: "The server's records do not add up to the requests that were sent.",
      next: "Check that --server-log is this server's, and that --metrics-url names every replica.",
    },
  ],

  warm_captured: [
    NOT_CAPTURED,
    {
      id: BLIND,
      when: ({ stage }) => stage("warm"),
      why: "No `throughput` record followed the warm request.",
      next: "Check that --server-log is this server's, and that --log-stats-interval-ms is above 0.",
    },
  ],

  pressure: [
    {
      id: "pool_unknown",
      when: ({ gate, poolTokens }) => gate.observed !== null && poolTokens === null,
      why: "The file does not say how large the pool was.",
      next: "Give --pool-tokens N.",
    },
    {
      ...underPool<Clues>(({ gate, poolTokens }) => [Number(gate.observed), poolTokens ?? 0]),
      when: ({ failed }) => failed,
    },
  ],

  // Why branches did not find the prefix.
  miss: [
    NOT_CAPTURED,
    {
      id: "threshold_too_high",
      gates: REUSE,
      when: ({ longestBranch, minCachedTokens }) => longestBranch > 0 && longestBranch < (minCachedTokens ?? 0),
      why: ({ longestBranch }) => `No branch can reuse that much: the longest has ${grouped(longestBranch)} tokens.`,
      next: "Lower --min-cached-tokens, or raise --warm-tokens.",
    },
    {
      id: "history_rewritten",
      gates: REUSE,
      when: ({ rewrite }) => rewrite,
      goOn: true,
      why: ({ rewrite }) => `The chat template rewrote the history: ${rewrite}.`,
      next: "Use a chat template that keeps earlier turns as they were (preserve_thinking), or end the prefix sooner with --boundary explicit.",
    },
    {
      id: "no_state_at_prefix",
      gates: REUSE,
      when: ({ rewrite, lacksState }) => !rewrite && lacksState,
      why: "The prefix was kept, but the model could not resume from it: a sliding-window, hybrid or recurrent model needs a saved state where the prefix ends.",
      next: ({ remedies }) => remedies.savedStates ?? MOVE_THE_END,
    },
    {
      id: "restore_failed",
      gates: REUSE,
      when: ({ changed }) => changed?.failed_restores,
      why: "The prefix was found in host memory, but could not be loaded: the device's pool had no room for it.",
      next: "Lower --warm-tokens or --pressure-tokens until one of each fits in the pool.",
    },
    {
      id: "host_tier_too_small",
      gates: REUSE,
      when: ({ evictions, notes }) => evictions || notes.length > 0,
      why: ({ evictions, notes }) =>
        evictions
          ? `The host tier is too small: it overflowed ${counted(evictions, "time")}.`
          : `The server says: ${listed(notes)}.`,
      next: enlarge,
    },
    {
      id: "branches_compete",
      gates: REUSE,
      when: ({ run, onlyOneCanHit, hit, branches }) =>
        run?.plan.branch_order !== "in-turn" && !onlyOneCanHit && hit.length > 0 && hit[0] === branches[0],
      why: "The first branch found the prefix, and those sent with it did not.",
      next: "Use --branch-order in-turn; to judge llama-server's figures, give --engine llama-server.",
    },
    {
      id: "no_state_at_prefix",
      gates: REUSE,
      when: ({ neverHits, run }) => neverHits || run?.plan.shape === "changed-suffix",
      goOn: true,
      why: "Recurrent and sliding-window models resume only from saved states, and there may be none where this prefix ends.",
      next: MOVE_THE_END,
    },
    {
      id: "prefix_lost",
      gates: REUSE,
      when: ({ neverHits }) => !neverHits,
      why: ({ droppedCheckpoints: dropped }) =>
        `The prefix did not outlast the pressure${dropped ? ` (${counted(dropped, "checkpoint")} dropped)` : ""}: the host tier may be off or too small.`,
      next: (clues) => (clues.run?.server.host_tier ? "" : `${clues.remedies.hostTier} `) + enlarge(clues),
    },
  ],

  cached_continuation: [
    {
      id: "reporting_flag_missing",
      when: ({ hit, missed, branches }) => hit.length + missed.length < branches.length,
      why: "The server does not report how many tokens it reused.",
      next: ({ remedies }) => remedies.cachedTokens,
    },
    {
      id: "warm_was_cached",
      when: ({ failed, hit, run }) => !failed && hit.length > 0 && !run?.stopped,
      why: "The warm request was already cached.",
      next: "Begin the warm document with a fresh nonce, and check that the server's count is real.",
    },
  ],

  host_restore: [
    {
      id: "host_tier_too_small",
      when: ({ failed, missed, notes, changed }) => failed && !missed[0] && (notes[0] || changed?.storage_tokens),
      why: ({ notes, gate }) => `The server says: ${listed(notes) || gate.reason}.`,
      next: ({ remedies }) => `${remedies.hostSize}, so that the prefix stays in host memory.`,
    },
    {
      id: "never_evicted",
      when: ({ failed, missed }) => failed && !missed[0],
      why: "The prefix seems to have stayed on the device, so nothing had to be restored.",
      next: "Check --pool-tokens, then raise --pressure-ratio: not every cache evicts its oldest entry first.",
    },
    {
      id: "preempted",
      when: ({ failed, changed }) => !failed && changed?.preemptions,
      why: "Requests were paused, and resuming one also copies to the device.",
      next: "Lower --max-output-tokens, or use --branch-order in-turn.",
    },
    {
      id: BLIND,
      when: ({ failed, gate }) => !failed && !gate.reason.includes("came back"),
      why: "No record names the tier that served the branches.",
      next: ({ remedies }) => remedies.tiers,
    },
  ],

  memory: [
    {
      id: "memory_short",
      why: "The server's cgroup ran short of memory, or did not last through the run.",
      next: "Shrink the host tier or raise the limit, turn swap off, and run in a fresh cgroup.",
    },
  ],
};
