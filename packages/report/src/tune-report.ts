import { argument, type Block, checkArguments, counted, type Report, type ScatterSpec } from "@lanegate/core";
import { type EndpointTune, type EndpointTuneRow, LOAD_METRICS, pointName, tuneTable } from "@lanegate/endpoint";
import { labelOf } from "@lanegate/search";
import { facts, folded, section, table, warnings } from "./document/blocks.js";
import { formatNumber } from "./document/format.js";

const COSTS = {
  drift: { name: "drift", axis: "KL divergence from the baseline (nats)" },
  "card-memory": { name: "card memory", axis: "peak card memory (MiB)" },
  memory: { name: "memory", axis: "peak memory (MiB)" },
};

/** What `endpoint tune` found: the command, each setting's speed against what it costs, and every row. */
export function tuneReport(tune: EndpointTune): Report {
  checkArguments("tuneReport", { tune: [argument.map, tune] });
  const { verdict, headline, gain, command, campaign, goal } = tune;
  const { head, rows, reasons } = tuneTable(tune);
  const cells = rows.map(([setting = "", result = "", ...rest]) => [
    { code: setting },
    result,
    ...rest.map((figure) => ({ figure })),
  ]);
  const others = tune.rows.filter(({ outcome }) => outcome === "skipped" || outcome === "untried");
  const meaning = `better on ${LOAD_METRICS[goal].title} than the baseline, on ${gain?.pairs} fresh pairs of starts`;
  const highlights = gain !== null && gain.low > 1 ? [{ value: `${gain.median.toFixed(2)}x`, meaning }] : [];
  return {
    title: `Tuning for ${LOAD_METRICS[goal].title}`,
    verdict,
    reason: headline,
    lead: [
      ...(highlights.length > 0 ? [{ kind: "highlights", highlights } as const] : []),
      ...facts([
        ["Use", command && { code: command }],
        ["Its campaign", campaign && { code: campaign }],
        ["Loads", { lines: tune.loads.map((point) => pointName(point)) }],
        [
          "Measured",
          `${counted(tune.starts, "start")} in ${formatNumber(Math.round(tune.spent_ms / 1000))} s. A search is not evidence`,
        ],
      ]),
      ...warnings(tune.warnings),
    ],
    sections: [
      ...section(
        "What each setting costs",
        Object.entries(COSTS).flatMap(([figure, cost]) => plotOf(tune, figure, cost)),
      ),
      ...section("Settings", [
        ...table(
          head.map((name) => name.replace(/^[a-z](?!\d)/, (letter) => letter.toUpperCase())),
          cells,
        ),
        ...table(
          ["Out", "Why"],
          reasons.map(([setting, why]) => [{ code: setting }, { message: why }]),
        ),
        ...folded(
          `${counted(others.length, "setting")} not measured`,
          table(
            ["Setting", "Why"],
            others.map(({ setting, outcome }) => [
              { code: labelOf(setting) },
              outcome === "skipped" ? "ruled out by those around it" : "not reached",
            ]),
          ),
        ),
      ]),
    ],
  };
}

function plotOf({ rows, goal, baseline }: EndpointTune, figure: string, cost: { name: string; axis: string }): Block[] {
  const groupOf = ({ setting, outcome }: EndpointTuneRow): string => {
    if (labelOf(setting) === labelOf(baseline ?? {})) return "baseline";
    return outcome === "best" ? "best" : outcome === "slower" ? "within the limits" : "out";
  };
  const tones = { baseline: "control", best: "candidate", "within the limits": "neutral", out: "accent" } as const;
  const series: ScatterSpec["series"] = Object.entries(tones)
    .map(([name, tone]) => ({
      name,
      tone,
      points: rows.flatMap((row) => {
        const [x, y] = [row.figures[figure] ?? null, row.score];
        return groupOf(row) === name && x !== null && y !== null ? [{ x, y, label: labelOf(row.setting) }] : [];
      }),
    }))
    .filter(({ points }) => points.length > 0);
  if (series.length === 0 || figure === goal) return [];
  const { title, unit } = LOAD_METRICS[goal];
  const scatter = {
    title: `${title} against ${cost.name}`.replace(/^[a-z](?!\d)/, (letter) => letter.toUpperCase()),
    xAxis: cost.axis,
    yAxis: `${title} (${unit})`,
    series,
  };
  return [{ kind: "scatter", scatter }];
}
