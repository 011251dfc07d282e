import type { Block, Cell, Section } from "@lanegate/core";
import type { LaneRecord } from "@lanegate/schema";
import { facts, section } from "../document/blocks.js";
import { formatNumber, formatValue, words } from "../document/format.js";

const STAGE_TITLES: Record<string, string> = {
  preflight: "Idle check",
  kernel: "Kernel: results and timing",
  counters: "Counters",
  endpoint: "Decode speed",
  compare: "Speed and quality",
  kv: "KV cache",
};

export function stageTitle(stage: string): string {
  return STAGE_TITLES[stage] ?? stage;
}

/** What was tried, on what, and how it ended. */
export function laneFacts(record: LaneRecord, more: readonly (readonly [string, Cell | undefined])[]): Block[] {
  const { model, quantization, hardware, gpu_count: cards, decision, approved_record_unchanged: standing } = record;
  const formula = standing?.formula ? ` (${words(standing.formula)})` : "";
  return facts([
    ["Model", model && [model, quantization].filter(Boolean).join(", ")],
    ["Hardware", hardware && (cards !== null && cards > 1 ? `${cards} × ${hardware}` : hardware)],
    ["Standing record", standing && `${formatNumber(standing.tokens_per_second)} tokens a second${formula}`],
    ["Status", { code: record.status }],
    ["Conclusion", decision && words(decision.component_conclusion)],
    ...more,
  ]);
}

/** Each key of a stored block as a fact. */
export function storedFacts(block: object | undefined): Block[] {
  return facts(Object.entries(block ?? {}).map(([key, value]) => [words(key), storedCell(value)]));
}

export function storedCell(value: unknown): Cell {
  const isDigest = typeof value === "string" && /^(?:sha256:)?[0-9a-f]{40,64}$/.test(value);
  return isDigest ? { code: value } : formatValue(value);
}

export function notDoneSection({ actions_not_performed: items }: LaneRecord, stages: readonly Block[] = []): Section[] {
  const actions: Block[] = [
    { kind: "text", text: "None of these took place:" },
    { kind: "list", items },
  ];
  return section("What was not done", [...stages, ...(items.length > 0 ? actions : [])]);
}
