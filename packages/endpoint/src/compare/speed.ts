import { counted, type Gate } from "@lanegate/core";
import type { LoadMetricName } from "../load/metrics.js";
import { pointName, variedAxes } from "../load/point.js";
import { type Answer, type Change, changesOf, isGain, isLoss, type Rules } from "./changes.js";
import type { Turn } from "./stored.js";

interface SpeedJudgement {
  readonly changes: Change[];
  readonly gates: Gate[];
  readonly answer: Answer;
  /** Whether further rounds could not change the verdict. */
  readonly isDecided: boolean;
}

/** One gate for each figure, over all loads. */
export function judgeSpeed(rules: Rules, turns: readonly Turn[], isLast: boolean): SpeedJudgement {
  const changes = changesOf(rules, turns, isLast);
  const byMetric = [...new Set([...rules.goals, ...changes.map(({ metric }) => metric)])].map((metric) => {
    const own = changes.filter((change) => change.metric === metric);
    return { own, gate: metricGate(metric, own, rules) };
  });
  const binding = byMetric.filter(({ gate }) => gate.mandatory);
  const isOpen = ({ gate, own }: (typeof binding)[number]): boolean =>
    gate.verdict === "unknown" && own.every(({ rounds }) => rounds > 0);
  return {
    changes,
    gates: byMetric.map(({ gate }) => gate),
    answer: overallAnswer(
      binding.flatMap(({ own }) => own),
      rules,
      binding.some(({ gate }) => gate.verdict === "unknown"),
    ),
    isDecided: binding.some(({ gate }) => gate.verdict === "fail") || !binding.some(isOpen),
  };
}

function overallAnswer(changes: readonly Change[], { goals }: Rules, hasOpenGate: boolean): Answer {
  const loss = changes.find(isLoss);
  if (loss !== undefined) return loss.answer;
  if (hasOpenGate || changes.length === 0 || changes.some(({ answer }) => answer === "cannot tell"))
    return "cannot tell";
  const gains = changes.filter((change) => isGain(change) && (goals.length === 0 || goals.includes(change.metric)));
  const isMet = goals.every((goal) => gains.some(({ metric }) => metric === goal));
  return (isMet ? gains[0]?.answer : undefined) ?? "no worse";
}

function metricGate(metric: LoadMetricName, changes: readonly Change[], rules: Rules): Gate {
  const isGoal = rules.goals.includes(metric);
  const gate = {
    id: metric.replace("-", "_"),
    mandatory: isGoal || rules.hold.includes(metric),
    observed: { change_pct: changes.map((change) => change.change_pct) },
    threshold: { margin_pct: rules.margin_pct, min_gain_pct: isGoal ? rules.min_gain_pct : null },
  };
  const said = (change: Change): string => changeText(change, rules);
  const [loss] = bySize(changes.filter(isLoss));
  if (loss) return { ...gate, verdict: "fail", reason: `${loss.answer}: ${said(loss)}` };
  const gains = bySize(changes.filter(isGain));
  const [largest] = bySize(changes);
  const open = changes.find(({ answer }) => answer === "cannot tell");
  if (open?.rounds === 0)
    return { ...gate, verdict: "unknown", reason: `${open.title} was not measured on both servers` };
  if (largest === undefined || open !== undefined) {
    const doubt = open && seemsClear(open, rules) ? "it is chance" : `it is within ${rules.margin_pct}%`;
    return { ...gate, verdict: "unknown", reason: `cannot tell whether ${doubt}: ${open ? said(open) : metric}` };
  }
  if (gains[0]) {
    const where = changes.length > 1 ? ` at ${gains.length} of ${counted(changes.length, "load")}` : "";
    return { ...gate, verdict: "pass", reason: `${gains[0].answer}${where}: ${said(gains[0])}` };
  }
  if (!isGoal) return { ...gate, verdict: "pass", reason: `no worse: ${said(largest)}` };
  return changes.every(({ no_gain }) => no_gain)
    ? { ...gate, verdict: "fail", reason: `no worse, but no gain either: ${said(largest)}` }
    : { ...gate, verdict: "unknown", reason: `no worse, but cannot tell whether it gains: ${said(largest)}` };
}

/** Whether its own interval is beyond the margin, so that only the many figures beside it leave doubt. */
function seemsClear({ interval_pct: range }: Change, rules: Rules): boolean {
  return range !== null && Math.max(range.low, -range.high) > Math.max(rules.margin_pct, rules.min_gain_pct);
}

/** Explains a row whose answer is more careful than its interval. */
export function chanceWarnings(rules: Rules, changes: readonly Change[]): string[] {
  const judged = changes.filter(({ metric }) => [...rules.goals, ...rules.hold].includes(metric));
  const [first] = judged.filter((change) => seemsClear(change, rules) && !isGain(change) && !isLoss(change));
  return first
    ? [`${changeText(first, rules)} could still be chance, among so many figures; more rounds would tell`]
    : [];
}

function bySize(changes: readonly Change[]): Change[] {
  return changes.toSorted((a, b) => Math.abs(b.change_pct ?? 0) - Math.abs(a.change_pct ?? 0));
}

const SIGNED = new Intl.NumberFormat("en-US", { signDisplay: "exceptZero", maximumFractionDigits: 1 });

export function signedPercent(value: number): string {
  return `${SIGNED.format(Math.abs(value) < 100 ? value : Math.round(value))}%`;
}

function changeText({ title, change_pct, interval_pct, point }: Change, { points }: Rules): string {
  const interval = interval_pct
    ? `${signedPercent(interval_pct.low)} to ${signedPercent(interval_pct.high)}`
    : "too few rounds";
  const where = points.length > 1 ? ` at ${pointName(point, variedAxes(points))}` : "";
  return `${title} ${signedPercent(change_pct ?? 0)} (${interval})${where}`;
}
