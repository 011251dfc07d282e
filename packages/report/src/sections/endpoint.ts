import { type EndpointFigures, RATE_FORMULAS } from "@lanegate/schema";
import { facts, section, table } from "../document/blocks.js";
import type { Series } from "../document/chart.js";
import { figure, formatNumber } from "../document/format.js";
import type { Section } from "../document/model.js";

export function endpointSection({ formula, legs, prompts, change_pct: change, result }: EndpointFigures): Section[] {
  if (legs.length === 0) return [];
  const percent = (value: number): string => `${value > 0 ? "+" : ""}${formatNumber(value)}%`;
  const series = legs.map(
    ({ name }): Series => ({
      name: `${name} (${name.startsWith("A") ? "control" : "candidate"})`,
      tone: name.startsWith("A") ? "control" : "candidate",
      secondary: name.endsWith("2"),
      values: prompts.map(({ tok_s }) => tok_s[name] ?? null),
    }),
  );
  const rows = legs.map(({ name, tok_s, summary: { official } }) => [
    name,
    figure(tok_s),
    figure(official.tok_s_out),
    figure(official.ttft_ms),
  ]);
  const interval =
    change && `${Math.floor(change.confidence * 100)}% interval: ${percent(change.low)} to ${percent(change.high)}`;
  return section("Decode speed", [
    ...facts([
      ["Result", result && `${formatNumber(result.tok_s)} tokens a second, in ${result.leg}: the lower candidate leg`],
      ["Formula", RATE_FORMULAS[formula]],
      ["Change per prompt", change && `${percent(change.median)} (${interval})`],
    ]),
    ...table(["Leg", "Tokens a second", "Official tokSOut", "First token, ms"], rows),
    {
      kind: "chart",
      chart: {
        title: "Speed of each prompt, by leg",
        form: "bars",
        labelAxis: "Prompt",
        valueAxis: "tokens a second",
        labels: prompts.map(({ id }) => id),
        series,
      },
    },
  ]);
}
