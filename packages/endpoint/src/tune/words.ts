import { argument, checkArguments, counted } from "@lanegate/core";
import { medianInterval } from "@lanegate/core/stats";
import { type Gain, labelOf, type SearchResult, type Setting } from "@lanegate/search";
import { LOAD_METRICS, type LoadMetricName } from "../load/metrics.js";
import { formatTuneFigure } from "./figures.js";
import type { EndpointTune, EndpointTuneRow } from "./stored.js";

/** A comparison's usual margin. */
const WORSE = 1.05;
export const SPEEDS = ["prefill", "first-token", "decode", "throughput", "latency"] as const;

function gainText({ median, low, high, confidence }: Gain): string {
  return `${median.toFixed(2)}x (${Math.floor(100 * confidence)}% interval ${low.toFixed(2)}x to ${high.toFixed(2)}x)`;
}

export function headlineOf({ conclusion, leader, baseline, gain, rows }: SearchResult, goal: LoadMetricName): string {
  const [best, base, { title }] = [labelOf(leader ?? {}), labelOf(baseline ?? {}), LOAD_METRICS[goal]];
  const measured = gain === null ? "" : `${gainText(gain)} on ${title}`;
  const trouble =
    rows.find(({ setting }) => labelOf(setting) === base)?.reason ?? rows.find(({ reason }) => reason)?.reason;
  const [why] = (trouble ?? "the budget ended first").split("\n");
  const cutShort = best === base ? `the baseline, ${base}, leads so far` : `${best} leads, but was not confirmed`;
  return {
    faster: `${best} beats the baseline, ${base}: ${measured}, measured afresh`,
    baseline_best: `keep the baseline, ${base}: no setting within the limits is clearly better on ${title}`,
    best_within_limits: `${best} is the best within the limits; against the baseline, which breaks one, it is ${measured}`,
    unconfirmed: gain === null ? cutShort : `${best} leads, but cannot be told from the baseline: ${measured}`,
    unmeasured: `no setting could be judged: ${why}`,
    none_fit: `no setting runs within the limits: ${why}`,
    part_done: `${counted(rows.filter(({ outcome }) => outcome !== "untried").length, "setting")} tried so far`,
  }[conclusion];
}

/** The speeds on which the leader did clearly worse than the baseline in the confirmation, with how many times. */
export function tradeOffs({ visits, leader, baseline }: SearchResult): [LoadMetricName, number][] {
  const figureOf = (setting: Setting | null, name: string): number[] =>
    visits
      .filter((visit) => visit.phase === "confirm" && labelOf(visit.setting) === labelOf(setting ?? {}))
      .flatMap(({ figures }) => figures?.[name] ?? []);
  return SPEEDS.flatMap((name): [LoadMetricName, number][] => {
    const [own, base] = [figureOf(leader, name), figureOf(baseline, name)];
    if (own.length === 0 || own.length !== base.length) return [];
    const sign = LOAD_METRICS[name].better === "higher" ? -1 : 1;
    const { median, low } = medianInterval(
      own.map((value, at) => (value / (base[at] ?? value)) ** sign),
      0.95,
    );
    return low > 1 && median > WORSE ? [[name, median]] : [];
  });
}

export function warningsOf(found: SearchResult, first: Setting | undefined): string[] {
  const count = (wanted: string): number => found.rows.filter(({ outcome }) => outcome === wanted).length;
  const [untried, skipped] = [count("untried"), count("skipped")];
  const isCutShort = untried > 0 || (found.conclusion === "unconfirmed" && found.gain === null);
  const hasMoved = first && found.baseline && labelOf(first) !== labelOf(found.baseline);
  if (found.conclusion === "part_done" || (found.conclusion === "unmeasured" && found.leader === null && untried > 0))
    return [];
  return [
    hasMoved && `${labelOf(first)} did not run, so the baseline is the first setting that did`,
    isCutShort &&
      `the search was cut short, with ${counted(untried, "setting")} untried; repeat it with a larger --budget to go on`,
    skipped > 0 && `the settings around them ruled out ${skipped} more; --try-all measures those too`,
    ...tradeOffs(found).map(
      ([name, ratio]) =>
        `the leader's ${LOAD_METRICS[name].title} is ${ratio.toFixed(2)} times worse than the baseline's`,
    ),
  ].filter((warning) => typeof warning === "string");
}

/** The rows that were tried, as text: the setting, how it fared and its figures. `reasons` says why some are out. */
export function tuneTable(tune: Pick<EndpointTune, "goal" | "rows" | "baseline">): {
  head: string[];
  rows: string[][];
  reasons: [setting: string, why: string][];
} {
  checkArguments("tuneTable", { tune: [argument.having("goal", "rows"), tune] });
  const tried = tune.rows.filter(({ outcome }) => outcome !== "skipped" && outcome !== "untried");
  const others = (["latency", "memory", "card-memory", "drift"] as const).filter(
    (name) => name !== tune.goal && tried.some(({ figures }) => typeof figures[name] === "number"),
  );
  const cellsOf = ({ setting, outcome, score, figures }: EndpointTuneRow): string[] => [
    labelOf(setting) + (labelOf(setting) === labelOf(tune.baseline ?? {}) ? " (baseline)" : ""),
    outcome === "slower" && !LOAD_METRICS[tune.goal].isSpeed ? "worse" : outcome.replace("_", " "),
    formatTuneFigure(tune.goal, score),
    ...others.map((name) => formatTuneFigure(name, figures[name])),
  ];
  const titles = [tune.goal, ...others].map((name) => (name === "drift" ? name : LOAD_METRICS[name].title));
  const reasons = tried.flatMap(({ setting, reason }): [string, string][] =>
    reason ? [[labelOf(setting), briefly(reason)]] : [],
  );
  return { head: ["setting", "result", ...titles], rows: tried.map(cellsOf), reasons };
}

/** A failure's first line, with the line of its log that names an error. */
export function briefly(reason: string): string {
  const [first = "", ...log] = reason.split("\n");
  const cause = log.find((line) => /error|invalid|unsupported|fail/i.test(line)) ?? log.at(-1);
  return cause === undefined ? first : `${first.replace(/\. Its log ends:$/, "")}: ${cause.trim().slice(0, 160)}`;
}
