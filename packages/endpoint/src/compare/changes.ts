import { median, sum } from "@lanegate/core/stats";
import { z } from "zod";
import { LOAD_METRICS, type LoadMetricName, metricNameSchema, outputTokens, requestsOf } from "../load/metrics.js";
import { loadPointSchema, type PointSample } from "../load/point.js";
import { FIRST_LOOK, tailOfEachLook } from "./looks.js";
import type { ArmName, ComparePlan, Turn } from "./stored.js";
import { meanAndReach, rounded } from "./student.js";

/** `better` and `worse` are for memory and energy. */
export const answerSchema = z.enum(["faster", "better", "no worse", "slower", "worse", "cannot tell"]);
export type Answer = z.infer<typeof answerSchema>;

/** One figure at one load: each server's geometric mean over the rounds, and the candidate's change from the control. */
export const changeSchema = z.strictObject({
  metric: metricNameSchema,
  title: z.string(),
  unit: z.string(),
  point: loadPointSchema,
  control: z.number().nullable(),
  candidate: z.number().nullable(),
  /** The rounds in which both were measured. */
  rounds: z.int(),
  change_pct: z.number().nullable(),
  interval_pct: z.strictObject({ low: z.number(), high: z.number() }).nullable(),
  answer: answerSchema,
  /** Whether a gain that counts is ruled out, or not worth further rounds. */
  no_gain: z.boolean(),
});
export type Change = z.infer<typeof changeSchema>;

export type Rules = Pick<ComparePlan, "points" | "goals" | "hold" | "margin_pct" | "min_gain_pct" | "rounds">;

export const isGain = ({ answer }: Change): boolean => answer === "faster" || answer === "better";
export const isLoss = ({ answer }: Change): boolean => answer === "slower" || answer === "worse";

// Answers that end early on one server only would pass for quick ones.
const MOST_OUTPUT_DIFFERENCE = 0.02;

/** Every figure that was measured or is judged, load by load. `isLast` says that no more rounds will come. */
export function changesOf(rules: Rules, turns: readonly Turn[], isLast: boolean): Change[] {
  return rules.points.flatMap((point, at) =>
    metricNameSchema.options.flatMap((metric): Change[] => {
      const { title, unit, of } = LOAD_METRICS[metric];
      const pairs = samplePairs(turns, at).filter((pair) => pair.every(of));
      const typical = (arm: ArmName): number | null => {
        const all = turns.flatMap(({ arm: own, samples }) => (own === arm && samples[at]) || []);
        const paired = all.filter((sample) => pairs.length === 0 || pairs.some((pair) => pair.includes(sample)));
        return geometricMean(paired.flatMap((sample) => of(sample) ?? []));
      };
      const [control, candidate] = [typical("control"), typical("candidate")];
      if (control === null && candidate === null && ![...rules.goals, ...rules.hold].includes(metric)) return [];
      const ratios = pairs.flatMap((pair) => logRatio(metric, pair) ?? []);
      const own = { ...rules, min_gain_pct: rules.min_gain_pct + (metric === "decode" ? chunkingPercent(pairs) : 0) };
      return [{ metric, title, unit, point, control, candidate, ...judgeRatios(metric, ratios, own, isLast) }];
    }),
  );
}

function samplePairs(turns: readonly Turn[], point: number): [PointSample, PointSample][] {
  return turns.flatMap(({ round, arm, samples }) => {
    const control = turns.find((other) => other.round === round && other.arm === "control")?.samples[point];
    return arm === "candidate" && control && samples[point] ? [[control, samples[point]]] : [];
  });
}

/** The gain in decode rate that a change of chunking alone could show. */
function chunkingPercent(pairs: readonly (readonly PointSample[])[]): number {
  const doubtOf = (sample: PointSample): number => median(requestsOf(sample).map((each) => each.decode_doubt ?? 0));
  return pairs.length === 0 ? 0 : 100 * median(pairs.map((pair) => sum(pair.map(doubtOf))));
}

function logRatio(metric: LoadMetricName, pair: readonly PointSample[]): number | null {
  const { of, needsEqualOutput } = LOAD_METRICS[metric];
  const [control, candidate] = pair.map(of);
  if (!control || !candidate) return null;
  const [ours, theirs] = pair.map((sample) => outputTokens(requestsOf(sample)));
  const isEqual = ours && theirs && Math.abs(theirs / ours - 1) <= MOST_OUTPUT_DIFFERENCE;
  return needsEqualOutput && !isEqual ? null : Math.log(candidate / control);
}

function geometricMean(values: readonly number[]): number | null {
  return values.length === 0 ? null : rounded(Math.exp(sum(values.map(Math.log)) / values.length));
}

// A gain gets half of its share, since real noise is neither normal nor independent from round to round.
const RESERVE = 2;

type Judged = Pick<Change, "rounds" | "change_pct" | "interval_pct" | "answer" | "no_gain">;

/** Each round gives one ratio, so whatever differs from one start to the next is part of the interval. */
function judgeRatios(metric: LoadMetricName, ratios: readonly number[], rules: Rules, isLast: boolean): Judged {
  const rounds = ratios.length;
  const percent = (log: number): number => rounded(100 * Math.expm1(log));
  if (rounds < FIRST_LOOK) {
    const change_pct = rounds === 0 ? null : percent(sum(ratios) / rounds);
    return { rounds, change_pct, interval_pct: null, answer: "cannot tell", no_gain: false };
  }
  const { better, isSpeed } = LOAD_METRICS[metric];
  const tail = tailOfEachLook(rules.rounds);
  const { mean, reach } = meanAndReach(ratios, tail);
  const gain = better === "higher" ? mean : -mean;
  const [margin, leastGain] = [Math.log1p(rules.margin_pct / 100), Math.log1p(rules.min_gain_pct / 100)];
  // One loss anywhere fails, and one gain anywhere in a goal will do, so each has only its share of the error.
  const figures = Math.max(1, new Set([...rules.goals, ...rules.hold]).size);
  const reachAmong = (rivals: number): number => meanAndReach(ratios, tail / rivals / rules.points.length).reach;

  const answer = (): Answer => {
    if (gain - reachAmong(RESERVE * (rules.goals.includes(metric) ? 1 : figures)) > leastGain)
      return isSpeed ? "faster" : "better";
    if (gain - reach >= -margin) return "no worse";
    if (gain + reachAmong(figures) < 0 && gain < -margin) return isSpeed ? "slower" : "worse";
    return "cannot tell";
  };
  return {
    rounds,
    change_pct: percent(mean),
    interval_pct: { low: percent(mean - reach), high: percent(mean + reach) },
    answer: answer(),
    no_gain: gain + reach <= leastGain || (gain + reach < margin && (isLast || gain < leastGain / 2)),
  };
}
