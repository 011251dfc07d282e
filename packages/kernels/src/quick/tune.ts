import { argument, canonicalJson, checkArguments, counted, type Gate, type Verdict } from "@lanegate/core";
import type { KernelArm, KernelPlan, KernelSection, KernelTiming } from "@lanegate/schema";
import { type Gain, type SearchOptions, type SearchResult, search, settingsOf, type Visit } from "@lanegate/search";
import { optionsArgument, sectionArgument } from "../arguments.js";
import { inWorkshop } from "../arms/workshop.js";
import { blindSpotsOf } from "../judge/blind-spots.js";
import { gate } from "../judge/gate.js";
import { speedOver } from "../judge/words.js";
import type { TimedOptions } from "./common.js";
import { sweepOf, unusedParameterWarnings } from "./sweep.js";
import { armOf, findingSchema, firstLane, rememberUnswept, variantTrial } from "./variants.js";

const BLOCKS = 9;

export interface TuneVariant {
  /** The swept ones. */
  readonly defines: NonNullable<KernelArm["defines"]>;
  /** `invalid` could not be built; `failed` crashed, hung or broke a rule of the harness. */
  readonly outcome: "timed" | "inexact" | "failed" | "invalid" | "unmeasured";
  readonly reason: string;
  /** On its weakest card. */
  readonly timing: KernelTiming | null;
}

export interface TuneOptions extends TimedOptions, Pick<SearchOptions, "budgetMs" | "dir" | "part"> {
  /** Told of each variant as it ends, so that a long sweep can be followed, and one that is stopped is not lost. */
  readonly onVariant?: (variant: TuneVariant) => void;
}

export interface TuneResult {
  readonly verdict: Verdict;
  readonly headline: string;
  readonly gates: Gate[];
  readonly warnings: string[];
  /** Each at its first look: the winner, then the fastest, and the dropped ones last. */
  readonly variants: TuneVariant[];
  /** The fastest exact variant, as a campaign's `candidate`. */
  readonly winner: KernelArm | null;
  /** The winner's ratio to the control, measured afresh after it was picked. `null` if the budget ran out first. */
  readonly confirmed?: Gain | null;
}

/** The variants that `tuneKernel` would try. It builds nothing. */
export function tuneVariants(section: KernelSection): NonNullable<KernelArm["defines"]>[] {
  checkArguments("tuneVariants", { section: [argument.object, section] });
  return settingsOf(sweepOf(section));
}

/**
 * Checks every combination of the section's `tune` values on all epochs, times those that pass, races the fastest, and
 * measures the winner afresh. Never evidence.
 */
export async function tuneKernel(given: KernelSection, options: TuneOptions = {}): Promise<TuneResult> {
  checkArguments("tuneKernel", { section: [sectionArgument, given], options: [optionsArgument, options] });
  return inWorkshop(options, (within) => sweep({ ...given, timing: { blocks: BLOCKS, ...given.timing } }, within));
}

async function sweep(section: KernelSection, options: TuneOptions): Promise<TuneResult> {
  const combinations = tuneVariants(section);
  const doubts = await unusedParameterWarnings(section, options.baseDir ?? process.cwd());
  options.onProgress?.({ task: "trying variants", done: 0, total: combinations.length });
  const base = await firstLane(section, combinations, options);
  await rememberUnswept(base, section.candidate, combinations.length, options);

  const { plan } = base;
  const { budgetMs, dir, part, signal, onProgress } = options;
  const identity = {
    settings: section,
    kernel: plan.candidate.sha256,
    control: plan.control.sha256,
    problem: plan.problem?.file,
  };
  const onVisit = (visit: Visit): void => {
    if (visit.phase === "screen") for (const variant of variantOf(visit)) options.onVariant?.(variant);
  };
  // A wrong variant is worth knowing of, so none is skipped for being slow.
  const spec = { axes: sweepOf(section), best: "highest", baseline: "paired", tryAll: true } as const;
  const found = await search(spec, variantTrial(section, base, options), {
    budgetMs,
    dir,
    part,
    signal,
    onProgress,
    identity,
    onVisit,
  });
  const result = resultOf(found, section, plan);
  return { ...result, warnings: [...doubts, ...result.warnings] };
}

function variantOf({ setting: defines, detail }: Visit): TuneVariant[] {
  const { outcome, ...finding } = findingSchema.parse(detail);
  return outcome === "repeat" ? [] : [{ defines, outcome, ...finding }];
}

/** A variant that went wrong in a later look is shown as that left it. */
function variantsOf({ visits, leader }: SearchResult): TuneVariant[] {
  const shown = new Map<string, Visit>();
  for (const visit of visits) if (visit.phase === "screen" || visit.out) shown.set(canonicalJson(visit.setting), visit);
  const rank = ({ defines, timing }: TuneVariant): number =>
    leader !== null && canonicalJson(defines) === canonicalJson(leader)
      ? Number.MAX_VALUE
      : (timing?.ratio.median ?? 0);
  return [...shown.values()].flatMap(variantOf).sort((a, b) => rank(b) - rank(a));
}

function resultOf(found: SearchResult, section: KernelSection, plan: KernelPlan): TuneResult {
  const variants = variantsOf(found);
  const [best, ...others] = variants.flatMap(({ timing }) => timing?.ratio ?? []);
  const untried =
    found.conclusion === "part_done" ? 0 : found.rows.filter(({ outcome }) => outcome === "untried").length;
  const isOpen = untried > 0 || variants.some(({ outcome }) => outcome === "unmeasured");
  const kept = best === undefined ? 0 : others.length + 1;
  const reason = `${kept} of ${counted(variants.length, "variant")} passed the check`;
  const survivors = gate("variants_kept", kept === 0 && isOpen ? null : kept > 0, kept, 1, reason);
  const result = { verdict: survivors.verdict, gates: [survivors], variants, confirmed: found.gain };
  const unreached = untried > 0 ? [`the budget ended with ${counted(untried, "variant")} untried`] : [];
  if (best === undefined || found.leader === null)
    return { ...result, headline: reason, warnings: unreached, winner: null };

  const ratio = found.gain ?? best;
  const tied = others.filter(({ high }) => high >= best.median).length;
  const warnings = [
    ...unreached,
    ...(found.gain === null ? ["the winner was not measured again, so its figure is partly luck; bench it"] : []),
    ...(tied > 0 ? [`${counted(tied, "other variant")} came close to the winner, and may be as good`] : []),
    ...(ratio.low > 1 ? [] : ["even the winner is not clearly faster than the control"]),
    ...blindSpotsOf(plan),
  ];
  const settings = Object.entries(found.leader).map((define) => define.join("="));
  const headline = `${speedOver(plan.control.name, ratio)} with ${settings.join(", ")}; ${reason}`;
  return { ...result, headline, warnings, winner: armOf(section, found.leader) };
}
