import type { Block, Highlight, Section } from "@lanegate/core";
import { sum } from "@lanegate/core/stats";
import { restoreTimes } from "@lanegate/kv-traffic";
import type { KvAnalysis, KvAnalysisStage, KvRun } from "@lanegate/schema";
import { facts, section, table } from "../document/blocks.js";
import { bytesFigure, figure, formatNumber } from "../document/format.js";

const STAGE_ORDER = ["warm", "control", "pressure", "changed"];

/** A total is known only if each request's part is. */
function total({ done }: KvAnalysisStage, key: "prefix_cache_hit_tokens" | "computed_prefill_tokens"): number | null {
  const counts = done.map(({ result }) => result[key]);
  return counts.every((count) => count !== null) ? sum(counts) : null;
}

export function kvHighlights({ stages: { changed } }: KvRun | KvAnalysis): Highlight[] {
  if (changed === undefined) return [];
  const [reused, recomputed] = [total(changed, "prefix_cache_hit_tokens"), total(changed, "computed_prefill_tokens")];
  if (reused === null || recomputed === null || reused + recomputed === 0) return [];
  const percent = Math.floor((100 * reused) / (reused + recomputed));
  return [{ value: `${percent}%`, meaning: "of prompt tokens were reused after the pressure" }];
}

export function kvSection(evidence: KvRun | KvAnalysis): Section[] {
  const rank = (name: string): number => (STAGE_ORDER.includes(name) ? STAGE_ORDER.indexOf(name) : STAGE_ORDER.length);
  const stages = Object.entries<KvAnalysisStage | undefined>(evidence.stages)
    .flatMap(([name, stage]) => (stage === undefined ? [] : [{ name, stage }]))
    .sort((a, b) => rank(a.name) - rank(b.name));
  const reused = stages.map(({ stage }) => total(stage, "prefix_cache_hit_tokens"));
  const recomputed = stages.map(({ stage }) => total(stage, "computed_prefill_tokens"));
  const rows = stages.map(({ name, stage }) => [
    name,
    figure(stage.done.length),
    bytesFigure(stage.main_kv_d2h_bytes),
    bytesFigure(stage.main_kv_h2d_bytes),
  ]);
  if (rows.length === 0) return [];
  const run = "decision" in evidence ? undefined : evidence;
  return section("KV cache", [
    ...facts([
      ["Server", run && `${run.server.engine}, serving ${run.server.model}`],
      ["Pool", run && `${formatNumber(run.plan.pool_tokens)} tokens`],
      ["Shared prefix", run && `${formatNumber(run.plan.prefix_tokens)} tokens`],
    ]),
    {
      kind: "chart",
      chart: {
        title: "Prompt tokens reused and recomputed",
        form: "stacked-bars",
        labelAxis: "Stage",
        valueAxis: "tokens",
        labels: stages.map(({ name }) => name),
        series: [
          { name: "reused", tone: "candidate", values: reused },
          { name: "recomputed", tone: "neutral", values: recomputed },
        ],
      },
    },
    ...timeBlocks(evidence),
    ...table(["Stage", "Requests", "Device to host", "Host to device"], rows),
  ]);
}

function timeBlocks(evidence: KvRun | KvAnalysis): Block[] {
  const times = restoreTimes(evidence);
  if (times === null) return [];
  const { coldMs, restoredMs, firstBranchMs } = times;
  const after = restoredMs === null ? "after the pressure, with no restore shown" : "restored from host memory";
  const afterMs = restoredMs ?? firstBranchMs;
  const text = `The first token took ${formatNumber(coldMs)} ms cold, and ${formatNumber(afterMs)} ms ${after}.`;
  return [
    {
      kind: "chart",
      chart: {
        title: "Time to the first token",
        form: "bars",
        labelAxis: "Prompt",
        valueAxis: "ms",
        labels: ["cold", after],
        series: [{ name: "first token", tone: "candidate", values: [coldMs, afterMs] }],
      },
    },
    { kind: "text", text: `${text} These are single requests: they show the size of the saving, and prove no speed.` },
  ];
}
