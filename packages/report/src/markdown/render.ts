import type { Verdict } from "@lanegate/schema";
import { chartTable, isFigureColumn } from "../document/blocks.js";
import type { Block, Cell, Report, Table } from "../document/model.js";
import { html } from "../html/markup.js";
import { codeSpan, escapeText } from "./escape.js";

const BADGES: Record<Verdict, string> = { pass: "✅ pass", fail: "❌ fail", unknown: "❔ unknown" };

/** GitHub's Markdown, for a pull request. A chart becomes a folded table of its figures. */
export function renderMarkdown({ title, verdict, reason, lead, sections }: Report): string {
  const parts = [
    `## ${BADGES[verdict]}: ${escapeText(title)}`,
    escapeText(reason),
    ...lead.map(blockMarkdown),
    ...sections.flatMap((section) => [`### ${escapeText(section.title)}`, ...section.blocks.map(blockMarkdown)]),
  ];
  return `${parts.join("\n\n")}\n`;
}

function blockMarkdown(block: Block): string {
  switch (block.kind) {
    case "heading":
      return `#### ${escapeText(block.text)}`;
    case "text":
      return escapeText(block.text);
    case "warning":
      return `> ⚠️ ${escapeText(block.text)}`;
    case "list":
      return block.items.map((item) => `- ${escapeText(item)}`).join("\n");
    case "facts":
      return block.facts.map(([name, value]) => `- **${escapeText(name)}:** ${cellMarkdown(value)}`).join("\n");
    case "table":
      return tableMarkdown(block);
    case "chart": {
      const summary = `${block.chart.title} (${block.chart.valueAxis})`;
      return blockMarkdown({ kind: "folded", summary, blocks: [chartTable(block.chart)] });
    }
    case "folded": {
      const opening = html`<details><summary>${block.summary}</summary>`.markup;
      return [opening, ...block.blocks.map(blockMarkdown), "</details>"].join("\n\n");
    }
  }
}

function cellMarkdown(cell: Cell): string {
  if (typeof cell === "string") return escapeText(cell);
  if ("verdict" in cell) return BADGES[cell.verdict];
  return "code" in cell ? codeSpan(cell.code) : cell.figure;
}

function tableMarkdown(table: Table): string {
  const rule = table.columns.map((_name, at) => (isFigureColumn(table, at) ? "---:" : "---"));
  const rows = [table.columns.map(escapeText), rule, ...table.rows.map((row) => row.map(cellMarkdown))];
  return rows.map((cells) => `| ${cells.join(" | ")} |`).join("\n");
}
