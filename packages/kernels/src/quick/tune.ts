import { counted, type Gate, LanegateError, type Verdict } from "@lanegate/core";
import type { KernelArm, KernelPlan, KernelSection, KernelTiming } from "@lanegate/schema";
import { blindSpotsOf } from "../judge/blind-spots.js";
import { gate } from "../judge/gate.js";
import { speedOver } from "../judge/words.js";
import type { Lane } from "../lane/lane.js";
import { withCandidate } from "../lane/prepare.js";
import { benchLane, weakestOf } from "./bench.js";
import { checkLane } from "./check.js";
import { prepareQuickly, type TimedOptions } from "./common.js";
import { type Defines, sweepOf, unusedParameterWarnings } from "./sweep.js";

const BLOCKS = 9;
/** The errors of building that another value of a define can cure. */
const OF_A_VARIANT = ["compile_failed", "no_such_kernel", "unsupported", "invalid_arm"];

export interface TuneVariant {
  /** The swept ones. */
  readonly defines: NonNullable<KernelArm["defines"]>;
  /** `invalid` could not be built; `failed` crashed, hung or broke a rule of the harness. */
  readonly outcome: "timed" | "inexact" | "failed" | "invalid" | "unmeasured";
  readonly reason: string;
  /** On its weakest card. */
  readonly timing: KernelTiming | null;
}

export interface TuneOptions extends TimedOptions {
  /** Told of each variant as it ends, so that a long sweep can be followed, and one that is stopped is not lost. */
  readonly onVariant?: (variant: TuneVariant) => void;
}

export interface TuneResult {
  readonly verdict: Verdict;
  readonly headline: string;
  readonly gates: Gate[];
  readonly warnings: string[];
  /** The fastest first, and the dropped ones last. */
  readonly variants: TuneVariant[];
  /** The fastest exact variant, as a campaign's `candidate`. */
  readonly winner: KernelArm | null;
}

/** Checks every combination of the section's `tune` values on all epochs, and times those that pass. Never evidence. */
export async function tuneKernel(given: KernelSection, options: TuneOptions = {}): Promise<TuneResult> {
  const section = { ...given, timing: { blocks: BLOCKS, ...given.timing } };
  const combinations = sweepOf(section);
  const doubts = await unusedParameterWarnings(section, options.baseDir ?? process.cwd());
  const armOf = (defines: Defines): KernelArm => ({
    ...section.candidate,
    defines: { ...section.candidate.defines, ...defines },
  });
  const variants: TuneVariant[] = [];
  const keep = (variant: TuneVariant): void => {
    variants.push(variant);
    options.onVariant?.(variant);
  };
  const refusals: LanegateError[] = [];
  const built = new Set<string>();
  let base: Lane | undefined;
  for (const [done, defines] of combinations.entries()) {
    options.onProgress?.({ task: "trying variants", done, total: combinations.length });
    const candidate = armOf(defines);
    const building = base
      ? withCandidate(base, candidate)
      : prepareQuickly({ ...section, candidate }, { ...options, onProgress: undefined });
    const lane = await building.catch(refusalOf);
    if (lane instanceof LanegateError) {
      refusals.push(lane);
      keep({ defines, outcome: "invalid", reason: lane.message, timing: null });
      continue;
    }
    if (base === undefined) await rememberUnswept(lane, section.candidate, combinations.length, options);
    base ??= lane;
    // A built-in kernel ignores some parameters at some values of others.
    if (built.has(lane.plan.candidate.sha256)) continue;
    built.add(lane.plan.candidate.sha256);
    keep({ defines, ...(await tryVariant(lane, options)) });
  }
  if (base === undefined) throw refusals[0];
  const result = rank(variants, armOf, base.plan);
  return { ...result, warnings: [...doubts, ...result.warnings] };
}

/** A variant that cannot be built is dropped. Any other error ends the sweep. */
function refusalOf(error: unknown): LanegateError {
  if (error instanceof LanegateError && OF_A_VARIANT.includes(error.code)) return error;
  throw error;
}

/** The kernel as it was given has been tuned too, whichever values a campaign later gives it. */
async function rememberUnswept(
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

async function tryVariant(lane: Lane, { onAttempt }: TimedOptions): Promise<Omit<TuneVariant, "defines">> {
  const { candidate, exactness } = lane.plan;
  const attempt = await onAttempt?.({ name: candidate.name, sha256: candidate.sha256 });
  const withControl = exactness.reference === "control" || exactness.nan === "bits";
  const checked = await checkLane(lane, { withControl, stopEarly: true });
  const timed = checked.verdict === "pass" ? await benchLane(lane, { epochs: 2, limits: false }) : null;
  const { verdict, headline, gates } = timed ?? checked;
  await attempt?.conclude(headline);
  if (timed?.verdict === "pass") return { outcome: "timed", reason: headline, timing: weakestOf(timed.cards) };
  const trouble = gates.find((each) => each.mandatory && each.verdict === verdict);
  const isOwn = verdict === "fail" && !trouble?.id.startsWith("control_sound");
  const outcome = !isOwn ? "unmeasured" : /^(exact|within_tolerance)/.test(trouble?.id ?? "") ? "inexact" : "failed";
  return { outcome, reason: trouble?.reason ?? headline, timing: null };
}

function rank(tried: readonly TuneVariant[], armOf: (defines: Defines) => KernelArm, plan: KernelPlan): TuneResult {
  const variants = tried.toSorted((a, b) => (b.timing?.ratio.median ?? 0) - (a.timing?.ratio.median ?? 0));
  const timed = variants.flatMap(({ defines, timing }) => (timing ? [{ defines, ratio: timing.ratio }] : []));
  const [best, ...others] = timed;
  const holds =
    best === undefined && variants.some(({ outcome }) => outcome === "unmeasured") ? null : best !== undefined;
  const survivors = gate(
    "variants_kept",
    holds,
    timed.length,
    1,
    `${timed.length} of ${counted(variants.length, "variant")} passed the check`,
  );
  const result = { verdict: survivors.verdict, gates: [survivors], variants };
  if (best === undefined) return { ...result, headline: survivors.reason, warnings: [], winner: null };
  const tied = others.filter(({ ratio }) => ratio.high >= best.ratio.median).length;
  const luck = `${counted(tied, "other variant")} cannot be told from the winner, whose figure is partly luck; bench it again`;
  const noGain = "even the winner is not clearly faster than the control";
  const settings = Object.entries(best.defines).map((define) => define.join("="));
  return {
    ...result,
    headline: `${speedOver(plan.control.name, best.ratio)} with ${settings.join(", ")}; ${survivors.reason}`,
    warnings: [...(tied > 0 ? [luck] : []), ...(best.ratio.low > 1 ? [] : [noGain]), ...blindSpotsOf(plan)],
    winner: armOf(best.defines),
  };
}
