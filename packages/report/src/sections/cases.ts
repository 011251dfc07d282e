import type { Block, Cell, Section } from "@lanegate/core";
import type { KernelFigures } from "@lanegate/schema";
import { section, table } from "../document/blocks.js";
import { formatNumber, intervalName } from "../document/format.js";

type Case = NonNullable<KernelFigures["cases"]>[number];

/** A row and a bar for each case of a problem. */
export function casesSection(run: KernelFigures | undefined): Section[] {
  const cases = run?.cases ?? [];
  const labelOf = ({ card, name }: Case): string => (run && run.cards.length > 1 ? `${name}, card ${card}` : name);
  const confidence = cases.find(({ timing }) => timing)?.timing?.ratio.confidence;
  const speed = confidence === undefined ? "Speed-up" : `Speed-up (${intervalName(confidence)})`;
  const columns = ["Case", "Weight", "Outputs", "Error of limit", "Control", "Candidate", speed, "Share of peak"];
  const rows = cases.map((each): Cell[] => [labelOf(each), ...cellsOf(each)]);
  const wrong = cases.filter(({ right }) => right !== "pass").map((each) => `${labelOf(each)}: ${each.reason}`);
  const own = cases.flatMap((each) => {
    const { name, passed, detail } = each.format_verdict ?? {};
    return name === undefined
      ? []
      : `${labelOf(each)}: ${name}'s own rule ${passed ? "passes" : "fails"} it (${detail})`;
  });
  const remarks = [...wrong, ...own];
  return section("Cases", [
    ...table(columns, rows),
    ...(remarks.length > 0 ? [{ kind: "list" as const, items: remarks }] : []),
    ...(confidence === undefined ? [] : plots(cases, cases.map(labelOf))),
  ]);
}

function cellsOf({ weight, right, exact, error_share, timing, calls, share_of_peak, peak }: Case): Cell[] {
  const time = (ms?: number): string => (ms === undefined ? "" : timeOf(ms / calls));
  const [median, low, high] = [timing?.ratio.median, timing?.ratio.low, timing?.ratio.high].map((x) => x?.toFixed(2));
  const figures = [
    error_share === null ? "" : error_share > 1000 ? "over 1000×" : `${formatNumber(100 * error_share)}%`,
    time(timing?.control_ms),
    time(timing?.candidate_ms),
    timing === null ? "" : `${median}× (${low} to ${high})`,
    share_of_peak === null ? "" : `${Math.round(100 * share_of_peak)}% of ${peak}`,
  ];
  const outputs = { pass: exact ? "exact" : "right", fail: "failed", unknown: "unknown" }[right];
  return [{ figure: formatNumber(weight) }, outputs, ...figures.map((figure) => ({ figure }))];
}

function timeOf(ms: number): string {
  return ms < 1 ? `${formatNumber(1000 * ms)} µs` : `${formatNumber(ms)} ms`;
}

function plots(cases: readonly Case[], labels: readonly string[]): Block[] {
  const ratios = cases.map(({ timing }) => timing?.ratio ?? null);
  const series = [
    { name: "control", tone: "control", values: ratios.map((ratio) => ratio && 1) },
    { name: "candidate", tone: "candidate", values: ratios.map((ratio) => ratio?.median ?? null), intervals: ratios },
  ] as const;
  const axes = { labelAxis: "Case", valueAxis: "× the control's speed" };
  return [
    { kind: "chart", chart: { title: "Speed in each case", form: "bars", ...axes, labels, series } },
    ...(cases.length > 1 ? [{ kind: "text" as const, text: WHOLE }] : []),
  ];
}

const WHOLE = "Times above are for one call. The blocks below are the geometric mean of the cases' cycles, by weight.";
