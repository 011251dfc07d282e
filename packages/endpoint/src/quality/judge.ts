import { counted, type Gate, grouped, overallVerdict, verdictOf } from "@lanegate/core";
import { z } from "zod";
import {
  type Divergence,
  divergenceOf,
  divergenceSchema,
  type EntryPair,
  type ExpectedAnswer,
  expectedAnswerOf,
  expectedAnswerSchema,
} from "./answers.js";
import { type Drift, driftOf, driftSchema, type Step } from "./drift.js";
import type { QualitySheet } from "./sheet.js";

const LEVELS = ["exact", "same", "close"] as const;
export const qualityLevelSchema = z.enum([...LEVELS, "off"]);
type Level = (typeof LEVELS)[number];

/** The most mean KL divergence, the least top-1 agreement, and the share of right answers that may be lost. */
const LIMITS = { same: { kl: 0.01, top1: 0.95, lost: 0.02 }, close: { kl: 0.05, top1: 0.85, lost: 0.05 } };
type Limits = typeof LIMITS.same;

export const qualityFiguresSchema = z.strictObject({
  /** The strictest level that is met. */
  level: z.enum([...LEVELS, "different", "unknown"]),
  depth: z.int(),
  short: driftSchema.nullable(),
  deep: driftSchema.nullable(),
  answers: z.int(),
  divergences: z.array(divergenceSchema),
  expected: z.array(expectedAnswerSchema),
});
export type QualityFigures = z.infer<typeof qualityFiguresSchema>;

interface Findings extends Omit<QualityFigures, "level"> {
  /** Prompts that a server had no room for. */
  readonly unanswered: readonly EntryPair[];
}

/** Whether a server's sheet is within a level of the reference. */
export function judgeQuality(
  reference: QualitySheet,
  sheet: QualitySheet,
  level: Level,
): { gates: Gate[]; figures: QualityFigures } {
  const pairs = reference.entries.flatMap((entry, at): EntryPair[] => {
    const other = sheet.entries[at];
    return other === undefined ? [] : [[entry, other]];
  });
  const unanswered = pairs.filter((pair) => pair.some(({ answer }) => answer === null));
  const found = {
    depth: reference.depth,
    short: driftOf(pairs.filter(([{ deep }]) => !deep).flatMap(stepsOf)),
    deep: driftOf(pairs.filter(([{ deep }]) => deep).flatMap(stepsOf)),
    answers: pairs.length - unanswered.length,
    divergences: pairs.flatMap((pair) => divergenceOf(pair) ?? []),
    expected: pairs.flatMap((pair) => expectedAnswerOf(pair) ?? []),
  };
  const gatesAt = (each: Level): Gate[] => gatesOf({ ...found, unanswered }, each);
  const verdictAt = (each: Level): string => overallVerdict(gatesAt(each));
  const met = LEVELS.find((each) => verdictAt(each) === "pass");
  return {
    gates: gatesAt(level),
    figures: { level: met ?? (verdictAt("close") === "fail" ? "different" : "unknown"), ...found },
  };
}

function stepsOf([reference, other]: EntryPair): Step[] {
  return other.steps.flatMap((top, at): Step[] => {
    const own = reference.steps[at];
    return own === undefined ? [] : [[own, top]];
  });
}

function gatesOf(found: Findings, level: Level): Gate[] {
  const limits = LIMITS[level === "exact" ? "same" : level];
  const drift = (id: string, where: string, measured: Drift | null): Gate => ({
    ...driftGate(id, where, measured, level === "exact" ? "same" : level),
    // Equal text needs no log-probabilities, but what they do show still counts.
    mandatory: level !== "exact" || measured !== null,
  });
  const deepDrift = found.unanswered.some(([{ deep }]) => deep)
    ? []
    : [drift("drift_at_depth", `at depth ${grouped(found.depth)}`, found.deep)];
  return [
    textGate(found, level),
    drift("drift", "on short prompts", found.short),
    ...(found.depth > 0 ? deepDrift : []),
    ...expectedGate(
      "recall",
      "planted fact",
      found.expected.filter(({ deep }) => deep),
      limits,
    ),
    ...expectedGate(
      "expected_answers",
      "expected answer",
      found.expected.filter(({ deep }) => !deep),
      limits,
    ),
  ];
}

function textGate({ answers, divergences, unanswered }: Findings, level: Level): Gate {
  const unexplained = divergences.filter((each: Divergence) => each.unexplained).length;
  const gate = {
    id: "text",
    mandatory: true,
    observed: { answers, differing: divergences.length, unexplained },
    threshold: { differing: level === "exact" ? 0 : null, unexplained: 1 },
  };
  const differ = `${divergences.length} of ${counted(answers, "answer")} differ`;
  if (level === "exact" && divergences.length > 0) {
    return { ...gate, verdict: "fail", reason: `${differ}; --quality same allows for rounding` };
  }
  if (unexplained > 1) {
    const why =
      "where the candidate's own probabilities clearly agree with the control; look at its sampling and speculation";
    return { ...gate, verdict: "fail", reason: `${differ}, ${unexplained} of them ${why}` };
  }
  const [first] = unanswered[0] ?? [];
  if (first !== undefined) {
    const way = first.deep ? "raise it, or lower --quality-depth" : "raise it, or shorten the prompt";
    return { ...gate, verdict: "unknown", reason: `the prompt ${first.id} does not fit in a server's context; ${way}` };
  }
  return {
    ...gate,
    verdict: "pass",
    reason: divergences.length === 0 ? `all ${answers} answers are identical` : `${differ}, which \`${level}\` allows`,
  };
}

function driftGate(
  id: string,
  where: string,
  drift: Drift | null,
  level: keyof typeof LIMITS,
): Omit<Gate, "mandatory"> {
  const { kl: mostKl, top1: leastTop1 } = LIMITS[level];
  const gate = {
    id,
    observed: drift && { kl: drift.kl.value, top1: drift.top1.value },
    threshold: { kl: mostKl, top1: leastTop1 },
  };
  if (drift === null) {
    const way = "--quality exact compares the text alone, and --quality off only the speed";
    return {
      ...gate,
      verdict: "unknown",
      reason: `the servers gave too few log-probabilities to compare ${where}; ${way}`,
    };
  }
  const { kl, top1 } = drift;
  const found = `${driftText(drift)} ${where}`;
  if (kl.low > mostKl) return { ...gate, verdict: "fail", reason: `${found}; \`${level}\` allows KL ${mostKl}` };
  if (top1.high < leastTop1)
    return { ...gate, verdict: "fail", reason: `${found}; \`${level}\` needs top-1 ${100 * leastTop1}%` };
  if (kl.high <= mostKl) return { ...gate, verdict: "pass", reason: found };
  return {
    ...gate,
    verdict: "unknown",
    reason: `${found}, too near the limit of ${mostKl} to tell; raise --quality-tokens`,
  };
}

function driftText({ kl, top1 }: Drift): string {
  const nats = (value: number): string =>
    value > 0 && value < 1e-3 ? value.toExponential(1) : String(Number(value.toPrecision(2)));
  const percent = (value: number): string => (100 * value).toFixed(1);
  return `KL ${nats(kl.value)} (${nats(kl.low)} to ${nats(kl.high)}), top-1 ${percent(top1.value)}% (${percent(top1.low)} to ${percent(top1.high)})`;
}

function expectedGate(id: string, noun: string, all: readonly ExpectedAnswer[], { lost }: Limits): Gate[] {
  const asked = all.filter(({ candidate }) => candidate !== null);
  if (asked.length === 0) return [];
  const [control = 0, candidate = 0] = (["control", "candidate"] as const).map(
    (arm) => asked.filter((each) => each[arm]).length,
  );
  const needed = control - Math.floor(lost * asked.length);
  const missed = asked.filter((each) => each.control && !each.candidate).map((each) => each.id);
  const tally = `the candidate gave ${candidate} of ${counted(asked.length, noun)}, and the control ${control}`;
  return [
    {
      id,
      // What the control cannot do either shows nothing about the change.
      verdict: verdictOf(control === 0 ? null : candidate >= needed),
      mandatory: control > 0,
      observed: candidate,
      threshold: needed,
      reason: missed.length > 0 ? `${tally}; it lost ${missed.join(", ")}` : tally,
    },
  ];
}
