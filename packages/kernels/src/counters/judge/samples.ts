import { sum } from "@lanegate/core/stats";
import type { CounterGate, CounterLeg, CounterSample } from "@lanegate/schema";
import { MEASURES, type Measure, type ProfilerMeasures } from "../measures.js";
import { type Finding, figure, type Pair, unmeasured } from "./finding.js";
import { launchCount, profiledLaunches } from "./launches.js";

/** So that a figure exactly on its limit passes, whatever rounding did to the sum. */
const ROUNDING = 1e-9;

function flaw({ values }: CounterSample, { duration, faultFlags }: ProfilerMeasures): string | null {
  const raised = faultFlags.find((flag) => (values[flag] ?? 0) !== 0);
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

function absentColumn({ control, candidate }: Pair, columns: readonly string[]): string | undefined {
  const samples = [...(control.samples ?? []), ...(candidate.samples ?? [])];
  return columns.find((column) => samples.some(({ values }) => typeof values[column] !== "number"));
}

export function judgeValidSamples(pair: Pair): Finding {
  const { profiler } = pair.card;
  if (profiler === null || !hasSamples(pair)) return unmeasured(pair, 0, "no profiler gave a sample");
  const measures = MEASURES[profiler];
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
  const count = sum(legs.map(({ samples }) => samples?.length ?? 0));
  return { holds: true, observed: 0, threshold: 0, reason: `all ${count} samples of ${profiler} are valid` };
}

/** A total is given for one call; a share is the mean over launches, each weighted by its length. */
function figureOf({ samples }: CounterLeg, measure: Measure, duration: string | null, calls: number): number {
  const rows = (samples ?? []).map(({ values }) => ({
    value: sum(measure.columns.map((column) => values[column] ?? 0)),
    weight: duration === null ? 1 : (values[duration] ?? 0),
  }));
  if (measure.kind === "total") return sum(rows.map(({ value }) => value)) / calls;
  return sum(rows.map(({ value, weight }) => value * weight)) / sum(rows.map(({ weight }) => weight));
}

export function judgeMeasure(pair: Pair, gate: CounterGate): Finding {
  const { profiler, calls } = pair.card;
  const measure = profiler === null ? undefined : MEASURES[profiler].gates[gate];
  if (profiler === null || measure === undefined) {
    return { holds: null, observed: null, threshold: null, reason: "not measured: this card has no such counter" };
  }
  const measures = MEASURES[profiler];
  const limit = measure.kind === "total" ? pair.plan.max_rise_percent : pair.plan.max_shift_points;
  const threshold = { [measure.kind === "total" ? "max_rise_percent" : "max_shift_points"]: limit };
  if (!hasSamples(pair)) return unmeasured(pair, threshold, `${profiler} gave no sample`);
  const weights = measure.kind === "share" && measures.duration !== null ? [measures.duration] : [];
  const absent = absentColumn(pair, [...measure.columns, ...weights]);
  if (absent !== undefined) return unmeasured(pair, threshold, `${profiler} cannot count ${absent} here`);
  if ([pair.control, pair.candidate].some((leg) => flawsOf(leg, measures).length > 0)) {
    return unmeasured(pair, threshold, "some samples are invalid");
  }
  const control = figureOf(pair.control, measure, measures.duration, calls);
  const candidate = figureOf(pair.candidate, measure, measures.duration, calls);
  const metric = measure.columns.join(" + ");
  const compared =
    measure.kind === "total"
      ? compareTotals(control, candidate, limit)
      : compareShares(control, candidate, limit, measure.worse);
  return {
    holds: compared.holds,
    observed: { control, candidate },
    threshold,
    reason: `${compared.reason}: ${metric}`,
  };
}

type Comparison = Pick<Finding, "holds" | "reason">;

function signed(value: number): string {
  return `${value >= 0 ? "+" : ""}${value.toFixed(2)}`;
}

function compareTotals(control: number, candidate: number, percent: number): Comparison {
  const change = control === 0 ? "" : `${signed((candidate / control - 1) * 100)}%, `;
  return {
    holds: candidate <= control * (1 + percent / 100 + ROUNDING),
    reason: `${figure(control)} to ${figure(candidate)} a call (${change}at most +${percent}%)`,
  };
}

function compareShares(control: number, candidate: number, points: number, worse: "down" | "up"): Comparison {
  const shift = candidate - control;
  const rule = worse === "up" ? `at most +${points}` : `at least -${points}`;
  return {
    holds: (worse === "up" ? shift : -shift) <= points + ROUNDING,
    reason: `${figure(control)}% to ${figure(candidate)}% (${signed(shift)} points, ${rule})`,
  };
}
