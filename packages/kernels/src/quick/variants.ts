import { counted, LanegateError } from "@lanegate/core";
import { type KernelArm, type KernelSection, kernelFiguresSchema } from "@lanegate/schema";
import type { Measurement, Trial } from "@lanegate/search";
import { z } from "zod";
import { isSpeedGate } from "../judge/speed-gates.js";
import { stockWorkshop } from "../lane/cards.js";
import { retimed } from "../lane/cases.js";
import type { Lane } from "../lane/lane.js";
import { withCandidate } from "../lane/prepare.js";
import { ROLES } from "../roles.js";
import { type BenchResult, benchLane, weakestOf } from "./bench.js";
import { checkLane } from "./check.js";
import { prepareQuickly, type QuickResult, type TimedOptions } from "./common.js";
import type { Defines } from "./sweep.js";

/** The errors of building that another value of a define can cure. */
const OF_A_VARIANT = ["compile_failed", "no_such_kernel", "unsupported", "invalid_arm"];

/** What is kept of each measurement of a variant. */
export const findingSchema = z.object({
  outcome: z.enum(["timed", "inexact", "failed", "invalid", "unmeasured", "repeat"]),
  reason: z.string(),
  timing: kernelFiguresSchema.shape.cards.element.shape.timing,
});
type Finding = z.infer<typeof findingSchema>;

export function armOf({ candidate }: KernelSection, defines: Defines): KernelArm {
  return { ...candidate, defines: { ...candidate.defines, ...defines } };
}

/** The lane of the first variant that builds, from which the others are made. */
export async function firstLane(
  section: KernelSection,
  variants: readonly Defines[],
  options: TimedOptions,
): Promise<Lane> {
  const refusals: LanegateError[] = [];
  for (const defines of variants) {
    const candidate = armOf(section, defines);
    const lane = await prepareQuickly({ ...section, candidate }, { ...options, onProgress: undefined }).catch(
      refusalOf,
    );
    if (!(lane instanceof LanegateError)) return lane;
    refusals.push(lane);
  }
  throw refusals[0];
}

/** A variant that cannot be built is dropped. Any other error ends the sweep. */
function refusalOf(error: unknown): LanegateError {
  if (error instanceof LanegateError && OF_A_VARIANT.includes(error.code)) return error;
  throw error;
}

/** The kernel as it was given has been tuned too, whichever values a campaign later gives it. */
export async function rememberUnswept(
  lane: Lane,
  arm: KernelArm,
  variants: number,
  { onAttempt }: TimedOptions,
): Promise<void> {
  const unswept = onAttempt && (await withCandidate(lane, arm).catch(refusalOf));
  if (unswept === undefined || unswept instanceof LanegateError) return;
  const { name, sha256 } = unswept.plan.candidate;
  await (await onAttempt?.({ name, sha256 }))?.conclude(`a sweep of ${counted(variants, "variant")}`);
}

/** A variant's first look checks it in full. Later ones only time it. Each block's ratio to the control is a score. */
export function variantTrial(section: KernelSection, base: Lane, options: TimedOptions): Trial {
  const built = new Set<string>();
  return async ({ setting, phase, samples }) => {
    const lane = await withCandidate(base, armOf(section, setting)).catch(refusalOf);
    if (lane instanceof LanegateError) return measurementOf({ outcome: "invalid", reason: lane.message, timing: null });
    if (phase !== "screen") return measurementOf(findingOf(await time(withBlocks(lane, samples))));
    // A built-in kernel ignores some parameters at some values of others.
    if (built.has(lane.plan.candidate.sha256)) return measurementOf({ outcome: "repeat", reason: "", timing: null });
    built.add(lane.plan.candidate.sha256);
    return measurementOf(await firstLook(lane, options));
  };
}

async function firstLook(lane: Lane, { onAttempt }: TimedOptions): Promise<Finding> {
  const { candidate, exactness } = lane.plan;
  const attempt = await onAttempt?.({ name: candidate.name, sha256: candidate.sha256 });
  const withControl = exactness.reference === "control" || exactness.nan === "bits";
  // Those that will time it start beside those that check it.
  stockWorkshop(lane.options, [...(withControl ? ROLES : ["candidate" as const]), ...ROLES]);
  const checked = await checkLane(lane, { withControl, stopEarly: true });
  const result = checked.verdict === "pass" ? await time(lane) : checked;
  await attempt?.conclude(result.headline);
  return findingOf(result);
}

function time(lane: Lane): Promise<BenchResult> {
  return benchLane(lane, { epochs: 2, limits: false });
}

function withBlocks(lane: Lane, blocks: number): Lane {
  return { ...lane, plan: retimed(lane.plan, () => ({ blocks })) };
}

function findingOf(result: QuickResult | BenchResult): Finding {
  const { verdict, headline, gates } = result;
  const isSound = gates.every((each) => !each.mandatory || each.verdict === "pass" || isSpeedGate(each.id));
  const timing = isSound && "cards" in result && result.cards.length > 0 ? weakestOf(result.figures) : null;
  // A slow variant just ranks low. One that gains overall and loses a case would win here, and then fail its campaign.
  if (timing !== null && (verdict === "pass" || timing.ratio.median <= 1))
    return { outcome: "timed", reason: headline, timing };
  const trouble = gates.find((each) => each.mandatory && each.verdict === verdict);
  const isOwn = verdict === "fail" && !trouble?.id.startsWith("control_sound");
  const isWrong = /^(exact|within_tolerance|accurate)/.test(trouble?.id ?? "");
  return {
    outcome: !isOwn ? "unmeasured" : isWrong ? "inexact" : "failed",
    reason: trouble?.reason ?? headline,
    timing: null,
  };
}

function measurementOf(detail: Finding): Measurement {
  const { timing, outcome, reason } = detail;
  if (timing === null)
    return { scores: [], out: { outcome: outcome === "unmeasured" ? outcome : "failed", reason }, detail };
  return { scores: timing.blocks.map(({ control_ms, candidate_ms }) => control_ms / candidate_ms), detail };
}
