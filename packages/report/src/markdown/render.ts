import type { Block, Cell, Report, Table, Verdict } from "@lanegate/core";
import { chartTable, isFigureColumn, scatterTable } from "../document/blocks.js";
import { html } from "../html/markup.js";
import { codeSpan, escapeMessage, escapeText } from "./escape.js";

const BADGES: Record<Verdict, string> = { pass: "✅ pass", fail: "❌ fail", unknown: "❔ unknown" };

/** GitHub's Markdown, for a pull request. A chart becomes a folded table of its figures. */
export function renderMarkdown({ title, verdict, reason, lead, sections }: Report): string {
  const parts = [
    `## ${BADGES[verdict]}: ${escapeText(title)}`,
    escapeText(reason),
    ...lead.map(blockMarkdown),
    ...sections.flatMap((section) => [`### ${escapeText(section.title)}`, ...section.blocks.map(blockMarkdown)]),
  ];
  return `${paragraphs(parts)}\n`;
}

function paragraphs(parts: readonly string[]): string {
  return parts.filter((part) => part !== "").join("\n\n");
}

function blockMarkdown(block: Block): string {
  switch (block.kind) {
    case "heading":
      return `#### ${block.verdict ? `${BADGES[block.verdict]}: ` : ""}${escapeText(block.text)}`;
    case "text":
      return escapeText(block.text);
    case "warnings":
      return block.messages.map((message) => `> ⚠️ ${escapeMessage(message)}`).join("\n>\n");
    case "highlights":
      return tableMarkdown({
        kind: "table",
        columns: block.highlights.map(({ value }) => value),
        rows: [block.highlights.map(({ meaning }) => meaning)],
      });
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
    case "scatter":
      return blockMarkdown({ kind: "folded", summary: block.scatter.title, blocks: [scatterTable(block.scatter)] });
    case "folded": {
      const opening = html`<details><summary>${block.summary}</summary>`.markup;
      return paragraphs([opening, ...block.blocks.map(blockMarkdown), "</details>"]);
    }
    case "page-only":
      return "";
  }
}

function cellMarkdown(cell: Cell): string {
  if (typeof cell === "string") return escapeText(cell);
  if ("verdict" in cell) return BADGES[cell.verdict];
  if ("code" in cell) return codeSpan(cell.code);
  if ("message" in cell) return escapeMessage(cell.message);
  if ("lines" in cell) return cell.lines.map(escapeText).join("<br>");
  return cell.figure;
}

function tableMarkdown(table: Table): string {
  const rule = table.columns.map((_name, at) => (isFigureColumn(table, at) ? "---:" : "---"));
  const rows = [table.columns.map(escapeText), rule, ...table.rows.map((row) => row.map(cellMarkdown))];
  return rows.map((cells) => `| ${cells.join(" | ")} |`).join("\n");
}
