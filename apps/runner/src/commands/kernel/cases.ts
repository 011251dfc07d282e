import { formatMs, formatRatio, type QuickResult } from "@lanegate/kernels";
import { colors } from "../../terminal/colors.js";
import { plain, table } from "../../terminal/text.js";

type Case = NonNullable<QuickResult["figures"]["cases"]>[number];

interface Column {
  readonly title: string;
  readonly figure?: boolean;
  /** A column with nothing in it is left out. */
  cell(each: Case): string;
}

/** One row for each case of a problem. Times are for one call. */
export function caseTable({ figures }: QuickResult, names = { control: "control", candidate: "candidate" }): string {
  const { cases = [], cards } = figures;
  const time = (arm: "control" | "candidate"): Column => ({
    title: plain(names[arm].replace(/^.*\.py:/, "")),
    figure: true,
    cell: ({ timing, calls }) => (timing ? formatMs(timing[`${arm}_ms`] / calls) : ""),
  });
  const ratio = (title: string, key: "fresh" | "cold"): Column => ({
    title,
    figure: true,
    cell: (each) => (each[key] ? `${each[key].ratio.median.toFixed(2)}x` : ""),
  });
  const weighted = cases.some(({ weight }) => weight !== cases[0]?.weight);
  const all: Column[] = [
    { title: "card", cell: ({ card }) => (cards.length > 1 ? plain(card) : "") },
    { title: "case", cell: ({ name }) => plain(name) },
    { title: "weight", figure: true, cell: ({ weight }) => (weighted ? String(weight) : "") },
    { title: "outputs", cell: rightness },
    { title: "error of limit", figure: true, cell: errorShare },
    { title: plain(cases[0]?.format_verdict?.name ?? ""), cell: formatVerdict },
    time("control"),
    time("candidate"),
    { title: "speed", cell: speed },
    ratio("new values", "fresh"),
    ratio("cold", "cold"),
    { title: "share of peak", cell: ({ share_of_peak: share, peak }) => (share ? `${percent(share)} of ${peak}` : "") },
  ];
  const columns = all.filter(({ cell }) => cases.some((each) => cell(each) !== ""));
  const rows = cases.map((each) => columns.map(({ cell }) => cell(each)));
  const right = columns.flatMap(({ figure }, at) => (figure ? [at] : []));
  return rows.length === 0 ? "" : table([columns.map(({ title }) => colors.dim(title)), ...rows], right);
}

function rightness({ right, exact, error_share }: Case): string {
  if (right === "pass") return colors.green(exact ? "exact" : "right");
  return right === "unknown" ? colors.yellow("unknown") : colors.red((error_share ?? 0) > 1 ? "wrong" : "failed");
}

function errorShare({ exact, error_share: share }: Case): string {
  if (share === null || exact) return "";
  return share > 1000 ? "over 1000x" : share > 1 ? `${Number(share.toPrecision(3))}x` : percent(share);
}

function formatVerdict({ format_verdict: verdict }: Case): string {
  return verdict === null ? "" : verdict.passed ? "pass" : "fail";
}

function speed({ timing, slower }: Case): string {
  if (timing === null) return "";
  const text = formatRatio(timing.ratio);
  return slower ? colors.red(text) : timing.ratio.low > 1 ? colors.green(text) : text;
}

function percent(share: number): string {
  return share < 0.01 ? "<1%" : `${Math.round(100 * share)}%`;
}
