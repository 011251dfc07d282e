import type { Block, Cell, Section } from "@lanegate/core";
import { type Gate, mergeCardGates } from "@lanegate/core";
import type { CampaignRecord, StageSummary } from "@lanegate/schema";
import { folded, pageOnly, section } from "../document/blocks.js";
import { valueLines } from "../document/format.js";
import { stageTitle } from "./lane.js";

const COLUMNS = ["Verdict", "Gate", "Observed", "Threshold", "Reason"];
const MAX_LINES = 6;
const MAX_LINE_CHARACTERS = 120;

/** The campaign's own gates (the user's checks, or why it was cut short), then each stage's. */
export function gatesSection(record: CampaignRecord): Section[] {
  const stageBlocks = ({ stage, mode, verdict, headline, gates }: StageSummary): Block[] => [
    { kind: "heading", verdict, text: `${stageTitle(stage)}${mode === "run" ? "" : ` (${mode})`}` },
    ...(headline === record.headline ? [] : [{ kind: "text", text: headline } as const]),
    ...gateTable(gates),
  ];
  const ofStages = new Set(
    record.stages.flatMap(({ stage, gates }) => gates.flatMap(({ id }) => [id, `${stage}.${id}`])),
  );
  const rehearsed = record.step === "run" ? record.rehearsal.stages : [];
  return section("Gates", [
    ...gateTable(record.gates.filter(({ id }) => !ofStages.has(id))),
    ...record.stages.flatMap(stageBlocks),
    ...pageOnly(folded("The rehearsal's gates", rehearsed.flatMap(stageBlocks))),
  ]);
}

export function gateTable(gates: readonly Gate[]): Block[] {
  const rows = mergeCardGates(gates).map(({ id, verdict, mandatory, observed, threshold, reason }) => [
    { verdict, mandatory },
    { code: id },
    brief(observed),
    brief(threshold),
    { message: mandatory ? reason : `${reason} (not mandatory)` },
  ]);
  return rows.length > 0 ? [{ kind: "table", columns: COLUMNS, rows, holdsGates: true }] : [];
}

/** A value for a narrow cell. The record holds it whole. */
function brief(value: Gate["observed"]): Cell {
  const lines = valueLines(value)
    .map((line) => line.replace(/\b([0-9a-f]{8})[0-9a-f]{56}\b/g, "$1…"))
    .map((line) => (line.length > MAX_LINE_CHARACTERS ? `${line.slice(0, MAX_LINE_CHARACTERS)}…` : line));
  return { lines: lines.length > MAX_LINES ? [...lines.slice(0, MAX_LINES), "…"] : lines };
}
