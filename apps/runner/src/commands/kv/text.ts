import { grouped } from "@lanegate/core";
import { sum } from "@lanegate/core/stats";
import {
  type KvAdvice,
  type KvAnalysis,
  type KvJudgement,
  type KvPreview,
  type KvRun,
  restoreTimes,
} from "@lanegate/kv-traffic";
import type { KvAnalysisStage } from "@lanegate/schema";
import { colors } from "../../terminal/colors.js";
import { gateTable, verdictLine } from "../../terminal/gates.js";
import { plain, table } from "../../terminal/text.js";

const figure = (count: number | null): string => (count === null ? "-" : grouped(count));

export function planText({ server, plan }: KvPreview): string {
  const source = plan.pool_tokens === server.pool_tokens ? server.pool_source : "as given";
  const continuation =
    plan.shape === "appended" ? "the document, its answer and a new question" : "the document with a new question";
  const marked = plan.boundary === "explicit" ? ", its boundary marked" : "";
  const order = plan.branch_order === "together" ? "at once" : "in turn";
  const rows = [
    ["warm", "1", `a document of ${figure(plan.warm_tokens)} tokens, to be cached${marked}`],
    ...(plan.answers === "control"
      ? [["control", figure(plan.branches + 1), "the follow-ups while it is still cached, for their right answers"]]
      : []),
    [
      "pressure",
      figure(plan.pressure_requests),
      `unrelated documents of ${figure(plan.pressure_tokens)} tokens, to push it out`,
    ],
    [
      "changed",
      figure(plan.branches),
      `follow-ups ("branches"), sent ${order}: ${continuation}; each must reuse ${figure(plan.min_cached_tokens)} tokens`,
    ],
  ];
  const estimated =
    plan.sized_by === "estimate" ? " Sizes are estimates until the run has measured two small requests." : "";
  return [
    plain(`${server.engine} serving ${server.model}, with a pool of ${figure(plan.pool_tokens)} tokens (${source})`),
    ...(server.first_of ? [`That is the first of its ${server.first_of} models; --model picks another.`] : []),
    table(rows, [1]),
    `${figure(plan.total_requests)} requests and up to ${figure(plan.total_tokens)} tokens, ` +
      `of a budget of ${figure(plan.max_requests)} and ${figure(plan.max_total_tokens)}.${estimated}`,
  ].join("\n");
}

export function adviceText(advice: readonly KvAdvice[]): string[] {
  return advice.map(({ why, next }) => `${colors.bold("Why:")}  ${plain(why)}\n${colors.bold("Next:")} ${plain(next)}`);
}

export function judgementText({ verdict, decision, gates, advice }: KvJudgement, evidence: KvRun | KvAnalysis): string {
  const head = ["stage", "requests", "prompt tokens", "reused", "bytes to host", "bytes to device"].map(colors.dim);
  const rows = Object.entries<KvAnalysisStage>(evidence.stages).map(([name, stage]) => {
    const hits = stage.done.flatMap(({ result }) => result.prefix_cache_hit_tokens ?? []);
    const reused = hits.length === 0 ? null : sum(hits);
    const counts = [
      stage.done.length,
      stage.actual_prompt_sum,
      reused,
      stage.main_kv_d2h_bytes,
      stage.main_kv_h2d_bytes,
    ];
    return [plain(name), ...counts.map(figure)];
  });
  return [
    verdictLine(verdict, decision),
    gateTable(gates),
    table([head, ...rows], [1, 2, 3, 4, 5]),
    ...timesText(evidence),
    ...adviceText(advice),
  ].join("\n\n");
}

function timesText(evidence: KvRun | KvAnalysis): string[] {
  const times = restoreTimes(evidence);
  if (times === null) return [];
  const after = times.restoredMs === null ? "after the pressure" : "restored";
  return [
    `First token: ${figure(times.coldMs)} ms cold, ${figure(times.restoredMs ?? times.firstBranchMs)} ms ${after}`,
  ];
}
