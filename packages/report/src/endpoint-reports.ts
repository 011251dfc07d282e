import { argument, checkArguments, type Report } from "@lanegate/core";
import type { Comparison } from "@lanegate/endpoint";
import { type EndpointBench, RATE_FORMULAS } from "@lanegate/schema";
import { facts, section, table, warnings } from "./document/blocks.js";
import { figure, formatNumber, formatTime } from "./document/format.js";
import { compareHighlights, compareSections } from "./sections/compare.js";
import { gateTable } from "./sections/gates.js";

/** The report of `endpoint compare`. */
export function comparisonReport(comparison: Comparison): Report {
  checkArguments("comparisonReport", { comparison: [argument.having("plan", "changes", "gates"), comparison] });
  const { verdict, headline, plan, gates, advice } = comparison;
  const highlights = verdict === "pass" ? compareHighlights(comparison) : [];
  return {
    title: "Two servers compared",
    verdict,
    reason: headline,
    lead: [
      ...(highlights.length > 0 ? [{ kind: "highlights", highlights } as const] : []),
      ...facts([
        ["Measured", `${formatTime(comparison.measured_at)}, from ${plan.host.cpu}`],
        ["Next", advice && { message: advice }],
      ]),
      ...warnings(comparison.warnings),
    ],
    sections: [...compareSections(comparison, plan), ...section("Gates", gateTable(gates))],
  };
}

/** The report of `endpoint bench`. */
export function benchReport(bench: EndpointBench): Report {
  const { verdict, gates, tok_s, formula, pass, host } = bench;
  const { engine, version, model } = pass.server;
  const speed = tok_s === null ? "no rate could be measured" : `${formatNumber(tok_s)} tokens a second`;
  const fault = gates.find((gate) => gate.mandatory && gate.verdict === verdict && verdict !== "pass");
  return {
    title: `Decode speed of ${model}`,
    verdict,
    reason: fault?.reason ?? speed,
    lead: [
      ...facts([
        ["Result", speed],
        ["Formula", RATE_FORMULAS[formula]],
        ["Build", `${engine} ${version ?? "(no version given)"}`],
        ["Measured", formatTime(bench.measured_at) + (host ? `, on ${host.cpu}` : "")],
      ]),
      ...warnings(bench.warnings),
    ],
    sections: [...section("Speed", benchBlocks(bench)), ...section("Gates", gateTable(gates))],
  };
}

function benchBlocks({ summary: { official, window }, pass: { rows } }: EndpointBench): Report["lead"] {
  return [
    ...table(
      ["Decode, tok/s", "Slowest tenth, tok/s", "First token, ms", "Prefill, tok/s"],
      [
        [
          figure(window?.tok_s ?? official.tok_s_out),
          figure(window?.p10_tok_s),
          figure(official.ttft_ms),
          figure(official.tok_s_prefill),
        ],
      ],
    ),
    ...table(
      ["Prompt", "Prompt tokens", "Output tokens", "First token, ms", "Whole answer, ms"],
      rows.map((row) => [
        row.prompt_id,
        ...[row.prompt_tokens, row.completion_tokens, row.first_text_ms, row.total_ms].map(figure),
      ]),
    ),
  ];
}
