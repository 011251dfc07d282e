/** Whether a gain is still there on values that the candidate has never seen. */
import { counted, type Gate } from "@lanegate/core";
import { median, medianInterval, signTest } from "@lanegate/core/stats";
import type { ArmRole, CardObservation, KernelPlan, KernelTiming } from "@lanegate/schema";
import { discrepancyOf } from "./compare.js";
import { gate, unmeasured } from "./gate.js";
import type { Scope } from "./scope.js";
import { minSavingMs } from "./speed-gates.js";
import { timingOfTurns, warmTimingOf } from "./statistics.js";
import { formatRatio } from "./words.js";

export const FRESH_GATE = "new_values";

/** Blocks come in rounds of this many, which give a 95% interval, until the answer is clear. */
const ROUND = 6;
const BLOCKS: Record<Scope["speed"], { least: number; most: number }> = {
  mandatory: { least: 2 * ROUND, most: 8 * ROUND },
  unjudged: { least: ROUND, most: 4 * ROUND },
  advisory: { least: 2, most: 2 },
};
/** A gain of which this share is left is the same gain. */
const KEPT_SHARE = 0.5;
/** A smaller one must stand by itself, however often the blocks were looked at. */
const P_VALUE = 0.002;
/** Predictors that have learnt the values explain less than this. */
const RECALL_RATIO = 3;
/** Starting and stopping one brief pass can take this long. */
const PASS_OVERHEAD_MS = 0.02;
/** A benchmark has no thresholds, so a smaller gain that is gone only draws a warning. */
const BOLD_RATIO = 1.25;
const SHRUNK_RATIO = 1.5;

type Finding = "no_gain" | "remembers" | "kept" | "gone" | "unclear";

/** The figures beside the deciding one, each for a cycle. */
export function otherTimingsOf(
  plan: KernelPlan,
  { fresh }: CardObservation,
): Partial<Record<"fresh" | "cold" | "hot", KernelTiming>> {
  if (fresh === undefined || fresh.blocks.length === 0) return {};
  const blocks = fresh.blocks.map(({ control, candidate }) => ({
    control_ms: control[0]?.elapsed_ms ?? 0,
    candidate_ms: candidate[0]?.elapsed_ms ?? 0,
  }));
  const of = (turns: Pick<NonNullable<typeof fresh.cold>, "calls" | "blocks">): KernelTiming =>
    timingOfTurns(turns.blocks, turns.calls / plan.timing.calls);
  return {
    fresh: of({ calls: fresh.calls, blocks }),
    ...(fresh.cold && { cold: of(fresh.cold) }),
    ...(fresh.hot && { hot: of(fresh.hot) }),
  };
}

export function leastFreshBlocks(plan: KernelPlan, { speed }: Scope): number {
  return Math.min(BLOCKS[speed].least, plan.timing.blocks);
}

export function needsMoreFreshBlocks(plan: KernelPlan, card: CardObservation, scope: Scope): boolean {
  const blocks = card.fresh?.blocks ?? [];
  if (blocks.length < leastFreshBlocks(plan, scope)) return true;
  const [warm, { fresh }] = [warmTimingOf(plan, card), otherTimingsOf(plan, card)];
  if (warm === null || fresh === undefined || blocks.length >= BLOCKS[scope.speed].most) return false;
  if (blocks.some((trial) => discrepancyOf(trial, "candidate", plan.exactness) !== null)) return false;
  const finding = findingOf(plan, card, warm, fresh);
  return finding !== "no_gain" && (finding === "unclear" || blocks.length % ROUND !== 0);
}

export function freshGate(plan: KernelPlan, card: CardObservation, warm: KernelTiming | null, scope: Scope): Gate {
  const { fresh } = otherTimingsOf(plan, card);
  if (warm === null || fresh === undefined || fresh.blocks.length < leastFreshBlocks(plan, scope))
    return unmeasured(FRESH_GATE, null);
  const finding = findingOf(plan, card, warm, fresh);
  const neededMs = keptMs(warm, fresh);
  const holds = finding === "unclear" ? fresh.saving_ms.median >= neededMs : ["no_gain", "kept"].includes(finding);
  const speed = `${formatRatio(fresh.ratio)} on values that it had never seen, in ${counted(fresh.blocks.length, "block")}`;
  const advice = plan.gather === null ? ". If it packs a weight once, declare that input constant" : "";
  const reasons = {
    no_gain: `there is no gain to confirm; ${speed}`,
    remembers: `it remembers answers or skips work: it is ${recallOf(card, "candidate").ratio.median.toFixed(1)}x as fast when it meets values again, and ${speed}`,
  };
  const reason =
    finding === "no_gain" || finding === "remembers"
      ? reasons[finding]
      : holds
        ? `the gain holds: ${speed}`
        : `the gain is gone: ${speed}, against ${warm.ratio.median.toFixed(2)}x when inputs repeat`;
  const observed = { blocks: fresh.blocks.length, ratio: fresh.ratio.median, saving_ms: fresh.saving_ms.median };
  return {
    ...gate(FRESH_GATE, holds, observed, { saving_ms: neededMs }, holds ? reason : reason + advice),
    mandatory: holds || scope.speed === "mandatory" || finding === "remembers" || warm.ratio.low > BOLD_RATIO,
  };
}

/** The ratio on new values, if it is so much lower that the other would mislead. */
export function shrunkRatio(plan: KernelPlan, card: CardObservation, warm: KernelTiming): KernelTiming["ratio"] | null {
  const { fresh } = otherTimingsOf(plan, card);
  if (fresh === undefined || !claimsGain(plan, warm)) return null;
  const excessMs = ((fresh.candidate_ms - warm.candidate_ms) * (card.fresh?.calls ?? 0)) / plan.timing.calls;
  return fresh.ratio.high * SHRUNK_RATIO < warm.ratio.low && excessMs > PASS_OVERHEAD_MS ? fresh.ratio : null;
}

export function freshWarnings(plan: KernelPlan, card: CardObservation, warm: KernelTiming): string[] {
  const ratio = shrunkRatio(plan, card, warm);
  if (ratio === null) return [];
  return [
    `on new values the candidate is only ${formatRatio(ratio)}: the rest of its ${warm.ratio.median.toFixed(2)}x needs inputs that repeat, through a warm cache or answers that it remembers`,
  ];
}

function claimsGain(plan: KernelPlan, warm: KernelTiming): boolean {
  const isWon = warm.ratio.low > 1 || warm.wins >= plan.timing.min_wins;
  return isWon && warm.saving_ms.median >= minSavingMs(plan, warm);
}

/** As a time or as a share of the control's, whichever asks less: a pass has a fixed cost, and a machine's load varies. */
function keptMs(warm: KernelTiming, fresh: KernelTiming): number {
  return KEPT_SHARE * warm.saving_ms.median * Math.min(1, fresh.control_ms / warm.control_ms);
}

function findingOf(plan: KernelPlan, card: CardObservation, warm: KernelTiming, fresh: KernelTiming): Finding {
  if (!claimsGain(plan, warm)) return "no_gain";
  if (remembers(card)) return "remembers";
  const leastMs = minSavingMs(plan, fresh);
  const beyond = fresh.blocks.map(({ control_ms, candidate_ms }) => control_ms - candidate_ms - leastMs);
  const standsAlone = median(beyond) > 0 && signTest(beyond) < P_VALUE;
  if (standsAlone || fresh.saving_ms.low >= keptMs(warm, fresh)) return "kept";
  return fresh.saving_ms.high < Math.min(leastMs, keptMs(warm, fresh)) ? "gone" : "unclear";
}

/** How much quicker an arm's second look at a block's values is than its first. */
function recallOf({ fresh }: CardObservation, arm: ArmRole): { ratio: ReturnType<typeof medianInterval>; ms: number } {
  const looks = (fresh?.blocks ?? []).map((trial) => trial[arm].map(({ elapsed_ms }) => Math.max(elapsed_ms, 1e-6)));
  return {
    ratio: medianInterval(looks.map(([first = 1, again = 1]) => first / again)),
    ms: median(looks.map(([first = 0, again = 0]) => first - again)),
  };
}

function remembers(card: CardObservation): boolean {
  const [control, candidate] = [recallOf(card, "control"), recallOf(card, "candidate")];
  const isEnough = (card.fresh?.blocks.length ?? 0) >= ROUND && candidate.ms > PASS_OVERHEAD_MS;
  return isEnough && candidate.ratio.low > RECALL_RATIO * Math.max(1, control.ratio.median);
}
