import type { Block, Cell, ChartSpec, Highlight, ScatterSpec, Table, Verdict } from "@lanegate/core";
import { chartTable, isFigureColumn, scatterTable } from "../document/blocks.js";
import { splitAtBackticks } from "../document/format.js";
import { html, type Markup } from "./markup.js";

export function blockHtml(block: Block): Markup {
  switch (block.kind) {
    case "heading":
      return html`<h3>${block.verdict ? [badge(block.verdict), " "] : ""}${block.text}</h3>\n`;
    case "text":
      return html`<p>${block.text}</p>\n`;
    case "warnings":
      return html`<div class="warnings">${block.messages.map((message) => html`<p>${messageHtml(message)}</p>`)}</div>\n`;
    case "highlights":
      return html`<div class="highlights">${block.highlights.map(highlightHtml)}</div>\n`;
    case "list":
      return html`<ul>${block.items.map((item) => html`<li>${item}</li>`)}</ul>\n`;
    case "facts":
      return html`<dl>${block.facts.map(([name, value]) => html`<dt>${name}</dt><dd>${cellHtml(value)}</dd>`)}</dl>\n`;
    case "table":
      return tableHtml(block);
    case "chart":
      return chartHtml(block.chart, `Figures (${block.chart.valueAxis})`, chartTable(block.chart));
    case "scatter":
      return chartHtml(block.scatter, "Figures", scatterTable(block.scatter));
    case "folded":
      return html`<details><summary>${block.summary}</summary>${block.blocks.map(blockHtml)}</details>\n`;
    case "page-only":
      return html`${block.blocks.map(blockHtml)}`;
  }
}

export function badge(verdict: Verdict, mandatory = true): Markup {
  return html`<span class="badge ${verdict} ${mandatory ? "mandatory" : "optional"}">${verdict}</span>`;
}

function highlightHtml({ value, meaning }: Highlight): Markup {
  return html`<p><strong>${value}</strong> ${meaning}</p>`;
}

function cellHtml(cell: Cell): Markup {
  if (typeof cell === "string") return html`${cell}`;
  if ("verdict" in cell) return badge(cell.verdict, cell.mandatory);
  if ("code" in cell) return codeHtml(cell.code);
  if ("message" in cell) return messageHtml(cell.message);
  if ("lines" in cell) return html`${cell.lines.map((line) => html`<div>${line}</div>`)}`;
  return html`${cell.figure}`;
}

/** A long id may break after its slash or before its card, so that it need not break inside a word. */
function codeHtml(code: string): Markup {
  return html`<code>${code.split(/(?<=\/)|(?=@)/).map((part, at) => (at === 0 ? part : html`<wbr>${part}`))}</code>`;
}

function messageHtml(message: string): Markup {
  return html`${splitAtBackticks(message).map((part, at) => (at % 2 === 1 ? codeHtml(part) : part))}`;
}

function tableHtml(table: Table): Markup {
  const classes = table.columns.map((_name, at) => (isFigureColumn(table, at) ? "figure" : "words"));
  const head = table.columns.map((name, at) => html`<th scope="col" class="${classes[at] ?? ""}">${name}</th>`);
  const rows = table.rows.map((row) => {
    const cells = row.map(
      (cell, at) =>
        html`<td class="${classes[at] ?? ""}" data-column="${table.columns[at] ?? ""}">${cellHtml(cell)}</td>`,
    );
    return html`<tr>${cells}</tr>\n`;
  });
  // On a phone, a table that is mostly words becomes one card a row; a table of figures scrolls.
  const isWordy = classes.filter((name) => name === "words").length > 2;
  const layout = table.holdsGates ? "cards gates" : isWordy ? "cards" : "grid";
  return html`<div class="table ${layout}"><table><thead><tr>${head}</tr></thead><tbody>${rows}</tbody></table></div>\n`;
}

function chartHtml(chart: ChartSpec | ScatterSpec, summary: string, table: Table): Markup {
  const figures = blockHtml({ kind: "folded", summary, blocks: [table] });
  const canvas = html`<canvas role="img" aria-label="${chart.title}" data-chart="${JSON.stringify(chart)}"></canvas>`;
  return html`<figure><figcaption>${chart.title}</figcaption><div class="plot">${canvas}</div>${figures}</figure>\n`;
}
