import { sum } from "@lanegate/core/stats";
import type { CounterGate, CounterLeg, CounterSample } from "@lanegate/schema";
import { type Measure, measuresOf, nameIn, type ProfilerMeasures, UNCERTAINTY } from "../measures.js";
import { noiseOf, spreadingBytes } from "./allowance.js";
import { compareShares, compareTotals, type Figures } from "./compare.js";
import { type Finding, type Pair, unmeasured } from "./finding.js";
import { launchCount, profiledLaunches } from "./launches.js";

type Allowances = Pick<Figures, "noise" | "spreading">;

function flaw({ values }: CounterSample, { duration, faultFlags, furtherFlags = [] }: ProfilerMeasures): string | null {
  const raised = [...faultFlags, ...furtherFlags].find((flag) => (values[flag] ?? 0) !== 0);
  if (raised !== undefined) return `${raised} is ${values[raised]}`;
  const negative = Object.keys(values).find((column) => (values[column] ?? 0) < 0);
  if (negative !== undefined) return `${negative} is negative`;
  return duration !== null && values[duration] === 0 ? `${duration} is 0` : null;
}

/** One entry for each sample that the profiler flagged, and for each launch of the driver's that it did not see. */
function flawsOf(leg: CounterLeg, measures: ProfilerMeasures): string[] {
  const flagged = (leg.samples ?? []).flatMap((sample) => flaw(sample, measures) ?? []);
  const seen = launchCount(profiledLaunches(leg));
  const made = seen === 0 || leg.driver === null ? seen : launchCount(leg.driver);
  const missed = Array<string>(Math.abs(made - seen)).fill(`the profiler saw ${seen} launches and the driver ${made}`);
  return [...flagged, ...missed].map((text) => `${leg.leg}: ${text}`);
}

function hasSamples({ control, candidate }: Pair): boolean {
  return Boolean(control.samples?.length && candidate.samples?.length);
}

function absentColumn(
  { control, candidate }: Pick<Pair, "control" | "candidate">,
  columns: readonly string[],
): string | undefined {
  const samples = [...(control.samples ?? []), ...(candidate.samples ?? [])];
  return columns.find((column) => samples.some(({ values }) => typeof values[column] !== "number"));
}

export function judgeValidSamples(pair: Pair): Finding {
  const { profiler } = pair.card;
  if (profiler === null || !hasSamples(pair)) return unmeasured(pair, 0, "no profiler gave a sample");
  const measures = measuresOf(profiler, pair.plan);
  const legs = [pair.control, pair.candidate];
  const flaws = legs.flatMap((leg) => flawsOf(leg, measures));
  if (flaws.length > 0) {
    return {
      holds: false,
      observed: flaws.length,
      threshold: 0,
      reason: `${flaws.length} invalid; first in ${flaws[0]}`,
    };
  }
  const absent = absentColumn(pair, measures.faultFlags);
  if (absent !== undefined) return unmeasured(pair, 0, `${profiler} gave no ${absent}`);
  const samples = legs.flatMap((leg) => leg.samples ?? []);
  const brief = samples.filter(({ values }) => (values[UNCERTAINTY] ?? 0) > 0).length;
  const remark = brief === 0 ? "" : `; ${brief} so brief that ${UNCERTAINTY} is above 0`;
  return {
    holds: true,
    observed: 0,
    threshold: 0,
    reason: `all ${samples.length} samples of ${profiler} are valid${remark}`,
  };
}

/** A total is given for one call; a share is the mean over launches, each weighted by its length. */
function figureOf(samples: readonly CounterSample[], measure: Measure, duration: string | null, calls: number): number {
  const rows = samples.map(({ values }) => ({
    value: sum(measure.columns.map((column) => values[column] ?? 0)),
    weight: duration === null ? 1 : (values[duration] ?? 0),
  }));
  if (measure.kind === "total") return sum(rows.map(({ value }) => value)) / calls;
  return sum(rows.map(({ value, weight }) => value * weight)) / sum(rows.map(({ weight }) => weight));
}

/** The figure of each call; or of the whole leg, where its samples do not fall into calls. */
function figuresOfCalls({ samples }: CounterLeg, measure: Measure, duration: string | null, calls: number): number[] {
  const all = samples ?? [];
  if (all.length % calls !== 0) return [figureOf(all, measure, duration, calls)];
  const size = all.length / calls;
  return Array.from({ length: calls }, (_, at) =>
    figureOf(all.slice(at * size, (at + 1) * size), measure, duration, 1),
  );
}

function allowancesOf(pair: Pair, gate: CounterGate, measure: Measure, measures: ProfilerMeasures): Allowances {
  if (pair.plan.schema_version === 1) return { noise: 0, spreading: 0 };
  const { control, controlAgain, card } = pair;
  const isSound =
    controlAgain.samples?.length === control.samples?.length &&
    flawsOf(controlAgain, measures).length === 0 &&
    absentColumn({ control, candidate: controlAgain }, measure.columns) === undefined;
  const figuresOf = (leg: CounterLeg): number[] => figuresOfCalls(leg, measure, measures.duration, card.calls);
  return {
    noise: noiseOf(figuresOf(control), figuresOf(isSound ? controlAgain : control)),
    spreading: gate === "cache_bytes" ? spreadingBytes(pair) : 0,
  };
}

export function judgeMeasure(pair: Pair, gate: CounterGate): Finding {
  const { profiler, calls } = pair.card;
  const measures = profiler === null ? undefined : measuresOf(profiler, pair.plan);
  const usual = measures?.gates[gate];
  if (measures === undefined || usual === undefined) {
    const why =
      profiler === null ? "Lanegate drives no profiler for this card and backend" : "this card has no such counter";
    return { holds: null, observed: null, threshold: null, reason: `not measured: ${why}` };
  }
  const measure = { ...usual, columns: usual.columns.map((column) => nameIn(pair.control.samples ?? [], column)) };
  const limit = measure.kind === "total" ? pair.plan.max_rise_percent : pair.plan.max_shift_points;
  const threshold = { [measure.kind === "total" ? "max_rise_percent" : "max_shift_points"]: limit };
  if (!hasSamples(pair)) return unmeasured(pair, threshold, `${profiler} gave no sample`);
  const weights = measure.kind === "share" && measures.duration !== null ? [measures.duration] : [];
  const absent = absentColumn(pair, [...measure.columns, ...weights]);
  if (absent !== undefined) return unmeasured(pair, threshold, `${profiler} cannot count ${absent} here`);
  if ([pair.control, pair.candidate].some((leg) => flawsOf(leg, measures).length > 0)) {
    return unmeasured(pair, threshold, "some samples are invalid");
  }
  const control = figureOf(pair.control.samples ?? [], measure, measures.duration, calls);
  const candidate = figureOf(pair.candidate.samples ?? [], measure, measures.duration, calls);
  const figures = { control, candidate, ...allowancesOf(pair, gate, measure, measures) };
  const { holds, reason } =
    measure.kind === "total" ? compareTotals(figures, limit) : compareShares(figures, limit, measure.worse);
  return { holds, observed: { control, candidate }, threshold, reason: `${reason}: ${measure.columns.join(" + ")}` };
}
