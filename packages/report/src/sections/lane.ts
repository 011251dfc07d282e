import type { LaneRecord } from "@lanegate/schema";
import { facts, section } from "../document/blocks.js";
import { formatNumber, formatValue, words } from "../document/format.js";
import type { Block, Cell, Section } from "../document/model.js";

/** What was tried, on what, and what comes next. */
export function laneFacts(record: LaneRecord, more: readonly (readonly [string, Cell | undefined])[] = []): Block[] {
  const { model, quantization, hardware, gpu_count: cards, decision, approved_record_unchanged: standing } = record;
  const formula = standing?.formula ? ` (${words(standing.formula)})` : "";
  return facts([
    ["Model", model && [model, quantization].filter(Boolean).join(", ")],
    ["Hardware", hardware && (cards !== null && cards > 1 ? `${cards} × ${hardware}` : hardware)],
    ["Status", { code: record.status }],
    ["Conclusion", decision && words(decision.component_conclusion)],
    ["Standing record", standing && `${formatNumber(standing.tokens_per_second)} tokens a second${formula}`],
    ...more,
    ["Next", record.next_action ?? decision?.next_action],
  ]);
}

/** Each key of a stored block as a fact. */
export function storedFacts(block: object | undefined): Block[] {
  const cell = (value: unknown): Cell =>
    typeof value === "string" && /^[0-9a-f]{40,64}$/.test(value) ? { code: value } : formatValue(value);
  return facts(Object.entries(block ?? {}).map(([key, value]) => [words(key), cell(value)]));
}

export function notDoneSection(
  { actions_not_performed: actions }: LaneRecord,
  stages: readonly string[] = [],
): Section[] {
  const items = [...stages.map((stage) => `the stage ${stage}`), ...actions];
  return section("What was not done", items.length > 0 ? [{ kind: "list", items }] : []);
}
