import type { Highlight, Section, Series } from "@lanegate/core";
import { type EndpointFigures, type EndpointObservations, type EndpointPlan, RATE_FORMULAS } from "@lanegate/schema";
import { facts, section, table } from "../document/blocks.js";
import { figure, formatNumber, intervalName } from "../document/format.js";
import { serversSection } from "./servers.js";

function percent(value: number): string {
  return `${value > 0 ? "+" : ""}${formatNumber(value)}%`;
}

function armOf(leg: string): "control" | "candidate" {
  return leg.startsWith("A") ? "control" : "candidate";
}

export function endpointHighlights({ result, change_pct: change }: EndpointFigures): Highlight[] {
  if (result === null || change === null) return [];
  return [
    { value: formatNumber(result.tok_s), meaning: `tokens a second (${percent(change.median)} for the median prompt)` },
  ];
}

export function endpointServers(plan?: EndpointPlan, observations?: EndpointObservations): Section[] {
  const builds = Object.fromEntries(
    (observations?.legs ?? []).flatMap(({ name, pass }) => (pass ? [[armOf(name), pass.server]] : [])),
  );
  return serversSection({ control: plan?.control.server, candidate: plan?.candidate.server }, builds);
}

export function endpointSection({ formula, legs, prompts, change_pct: change, result }: EndpointFigures): Section[] {
  if (legs.length === 0) return [];
  const series = legs.map(
    ({ name }): Series => ({
      name: `${name} (${armOf(name)})`,
      tone: armOf(name),
      secondary: name.endsWith("2"),
      values: prompts.map(({ tok_s }) => tok_s[name] ?? null),
    }),
  );
  const rows = legs.map(({ name, tok_s, summary: { official } }) => [
    `${name} (${armOf(name)})`,
    figure(tok_s),
    figure(official.tok_s_out),
    figure(official.ttft_ms),
  ]);
  const interval = change && `${intervalName(change.confidence)}: ${percent(change.low)} to ${percent(change.high)}`;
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
