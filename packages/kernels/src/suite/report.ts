import type { Block, Cell, Report, Verdict } from "@lanegate/core";
import { argument, checkArguments } from "@lanegate/core";
import { formatRatio } from "../judge/words.js";
import { percent, type SuiteItemResult, type SuiteResult } from "./summary.js";

const THRESHOLDS = [0.5, 0.8, 1, 1.2, 1.5, 2, 3, 5, 10];

function verdictOf({ outcome }: SuiteItemResult): Verdict {
  return outcome === "right" ? "pass" : outcome === "wrong" ? "fail" : "unknown";
}

/** KernelBench's fast_p. */
function speedChart(items: readonly SuiteItemResult[]): Block {
  const share = (least: number): number =>
    items.filter(({ speedup }) => (speedup?.median ?? 0) > least).length / items.length;
  const series = { name: "solutions", tone: "candidate", values: THRESHOLDS.map((each) => 100 * share(each)) } as const;
  const axes = { labelAxis: "speed over the control's", valueAxis: "% of all items" };
  const labels = THRESHOLDS.map((each) => `${each}x`);
  return {
    kind: "chart",
    chart: { title: "Right, and faster than this", form: "bars", ...axes, labels, series: [series] },
  };
}

function itemTable(items: readonly SuiteItemResult[], timed: boolean): Block {
  const hasOwn = items.some(({ format_verdict }) => format_verdict !== null);
  const rowOf = (item: SuiteItemResult): Cell[] => {
    const { name, outcome, speedup, format_verdict: own, reason } = item;
    return [
      { code: name },
      { verdict: verdictOf(item), mandatory: true },
      ...(hasOwn ? [own === null ? "" : `${own.name} ${own.passed ? "passes" : "fails"} it`] : []),
      ...(timed ? [speedup === null ? "" : formatRatio(speedup)] : []),
      { message: verdictOf(item) === "unknown" ? [outcome, reason].filter(Boolean).join(": ") : reason },
    ];
  };
  const columns = [
    "Item",
    "Right",
    ...(hasOwn ? ["Its format's verdict"] : []),
    ...(timed ? ["Speed"] : []),
    "Finding",
  ];
  return { kind: "table", columns, rows: items.map(rowOf) };
}

/** A suite's result, for `renderReport`. */
export function suiteReport(title: string, result: SuiteResult): Report {
  checkArguments("suiteReport", { title: [argument.text, title], result: [argument.having("items"), result] });
  const { items, share_faster: faster, geometric_mean: mean } = result;
  const highlights = [
    { value: percent(result.share_right), meaning: "are right" },
    ...(faster === null ? [] : [{ value: percent(faster), meaning: "are right and clearly faster" }]),
    ...(mean === null ? [] : [{ value: `${mean.toFixed(2)}x`, meaning: "geometric mean speed of the right ones" }]),
  ];
  const devices = [...new Set(items.flatMap(({ device }) => device ?? []))].join(", ");
  const remarks = items.flatMap(({ name, warnings }) => warnings.map((each) => `${name}: ${each}`));
  const lead: Block[] = [
    { kind: "highlights", highlights },
    {
      kind: "text",
      text: `${devices === "" ? "" : `Run on ${devices}. `}A suite is a survey: only a campaign is evidence.`,
    },
    ...(result.warnings.length > 0 ? [{ kind: "warnings", messages: result.warnings } as const] : []),
  ];
  const sections = [
    { title: "Speed", blocks: mean === null ? [] : [speedChart(items)] },
    { title: "Items", blocks: [itemTable(items, mean !== null)] },
    { title: "Warnings", blocks: remarks.length === 0 ? [] : [{ kind: "warnings", messages: remarks } as const] },
  ];
  return {
    title,
    verdict: result.verdict,
    reason: result.headline,
    lead,
    sections: sections.filter(({ blocks }) => blocks.length > 0),
  };
}
