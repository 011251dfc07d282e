import { checkArguments, type Gate, overallVerdict } from "@lanegate/core";
import { median, sum } from "@lanegate/core/stats";
import type { Conclusion, Judgement, StageMode } from "@lanegate/schema";
import { modeArgument } from "../abba/arguments.js";
import { firstFault } from "../decode/gates.js";
import { waveMs } from "../load/measure.js";
import { judgeQuality } from "../quality/judge.js";
import type { CompareFigures } from "./figures.js";
import { serverDifferences } from "./flags.js";
import { judgeRecord } from "./record.js";
import { chanceWarnings, judgeSpeed } from "./speed.js";
import {
  ARMS,
  type CompareObservations,
  type ComparePlan,
  compareObservationsSchema,
  comparePlanSchema,
  type Turn,
} from "./stored.js";
import { coldGate, loadWarnings, roundsIn, servedGate } from "./validity.js";

export interface CompareJudgement extends Judgement {
  readonly warnings: string[];
  readonly figures: CompareFigures;
}

const USUAL_ROUNDS = 8;

/** The verdict on speed and quality. In a rehearsal the control stands in both places, for one round. */
export function judgeComparison(
  plan: ComparePlan,
  observations: CompareObservations,
  mode: StageMode = "run",
): CompareJudgement {
  checkArguments("judgeComparison", {
    plan: [comparePlanSchema, plan],
    observations: [compareObservationsSchema, observations],
    mode: [modeArgument, mode],
  });
  const { turns, ending, record_passes: passes } = observations;
  const validity = [servedGate(plan, observations), coldGate(plan, turns)];
  const speed = judgeSpeed(plan, turns, ending === "rounds" || ending === "time");
  const quality = qualityOf(plan, observations);
  const record = plan.record && passes.length > 0 ? judgeRecord(plan.record, passes) : null;
  const figures = {
    answer: ending === null ? ("cannot tell" as const) : speed.answer,
    rounds: roundsIn(plan, turns),
    margin_pct: plan.margin_pct,
    changes: speed.changes,
    quality: quality?.figures ?? null,
    differences: serverDifferences(plan.control.server, plan.candidate.server),
    builds: buildsOf(turns),
    record: record?.record ?? null,
  };
  const warnings = [...loadWarnings(plan, turns), ...chanceWarnings(plan, speed.changes)];
  const groups = { validity, speed: speed.gates, quality: quality?.gates ?? [], record: record?.gates ?? [] };
  if (mode !== "run") {
    const gates = [...validity, ...measurableGates(plan, figures), ...groups.quality];
    const headline = firstFault(gates)?.reason ?? "the control can be measured at every load, and agrees with itself";
    return { gates, headline, warnings, figures, run_estimate_ms: USUAL_ROUNDS * sum(turns.map(turnMs)) };
  }
  return { gates: Object.values(groups).flat(), warnings, figures, ...wordsFor(groups, figures, observations) };
}

export function qualityOf(
  { quality }: ComparePlan,
  { quality: { control, candidate } }: CompareObservations,
): ReturnType<typeof judgeQuality> | null {
  return quality && control && candidate ? judgeQuality(control, candidate, quality.level) : null;
}

type Groups = Readonly<Record<"validity" | "speed" | "quality" | "record", readonly Gate[]>>;

function wordsFor(
  groups: Groups,
  { answer, quality }: CompareFigures,
  { ending }: CompareObservations,
): Pick<Judgement, "headline" | "conclusion" | "next_action"> {
  const invalid = firstFault(groups.validity);
  if (invalid !== undefined) {
    return {
      headline: invalid.reason
        .split("\n", 1)
        .join("")
        .replace(/\.? Its log ends:$/, ""),
      conclusion: invalid.verdict === "fail" ? "candidate_failed" : "unmeasured",
    };
  }
  const [slow, drifted, short] = [groups.speed, groups.quality, groups.record].map(firstFault);
  const gain = groups.speed.find(({ mandatory, reason }) => mandatory && /^(?:faster|better)/.test(reason));
  const speedWords = [gain?.reason, slow?.reason].filter(Boolean).join("; but ") || "no worse in anything that is held";
  const qualityWords = drifted
    ? `quality ${drifted.verdict === "fail" ? "fails" : "is unknown"}: ${drifted.reason}`
    : `quality: ${quality?.level ?? "not checked"}`;
  const parts = drifted?.verdict === "fail" ? [qualityWords, speedWords] : [speedWords, qualityWords];
  const verdict = overallVerdict(Object.values(groups).flat());
  const headline = [...parts, short?.reason].filter(Boolean).join("; ");
  const conclusion = (): Conclusion => {
    if (drifted?.verdict === "fail") return "inexact";
    if (answer === "slower") return "slower";
    if (verdict === "pass") return answer === "faster" ? "faster" : "proven";
    return verdict === "fail" ? "not_faster" : "unmeasured";
  };
  const isNoisy = verdict === "unknown" && slow !== undefined && ending !== "decided";
  const more = ending === "time" ? "a longer `max_time`" : "more `rounds`";
  const next_action = `too noisy to decide: try ${more}, more \`repeats\`, a wider \`margin\`, or \`together\` if both servers fit`;
  return { headline, conclusion: conclusion(), ...(isNoisy && { next_action }) };
}

/** Found in a rehearsal, a figure that this machine cannot measure costs nothing. */
function measurableGates({ goals, hold }: ComparePlan, { changes }: CompareFigures): Gate[] {
  const judged = changes.filter(({ metric }) => goals.includes(metric) || hold.includes(metric));
  const missing = [...new Set(judged.filter(({ control }) => control === null).map(({ title }) => title))];
  const reason =
    missing.length > 0
      ? `${missing.join(" and ")} cannot be measured here`
      : "every figure that is judged can be measured";
  return [
    {
      id: "measurable",
      verdict: missing.length > 0 ? "unknown" : "pass",
      mandatory: true,
      observed: missing,
      threshold: [],
      reason,
    },
  ];
}

function turnMs({ startup_ms, samples }: Turn): number {
  return startup_ms + sum(samples.flatMap(({ waves }) => waves.map(waveMs)));
}

function buildsOf(turns: readonly Turn[]): CompareFigures["builds"] {
  return Object.fromEntries(
    ARMS.flatMap((arm) => {
      const own = turns.filter((turn) => turn.arm === arm);
      if (own[0] === undefined) return [];
      const { engine, server } = own[0];
      return [
        [
          arm,
          {
            engine,
            version: server.version,
            model: server.model,
            startup_ms: median(own.map((turn) => turn.startup_ms)),
          },
        ],
      ];
    }),
  );
}
