import { chartTable, isFigureColumn } from "../document/blocks.js";
import type { ChartSpec } from "../document/chart.js";
import type { Block, Cell, Table } from "../document/model.js";
import { html, type Markup } from "./markup.js";

export function blockHtml(block: Block): Markup {
  switch (block.kind) {
    case "heading":
      return html`<h3>${block.text}</h3>\n`;
    case "text":
      return html`<p>${block.text}</p>\n`;
    case "warning":
      return html`<p class="warning">${block.text}</p>\n`;
    case "list":
      return html`<ul>${block.items.map((item) => html`<li>${item}</li>`)}</ul>\n`;
    case "facts":
      return html`<dl>${block.facts.map(([name, value]) => html`<dt>${name}</dt><dd>${cellHtml(value)}</dd>`)}</dl>\n`;
    case "table":
      return tableHtml(block);
    case "chart":
      return chartHtml(block.chart);
    case "folded":
      return html`<details><summary>${block.summary}</summary>${block.blocks.map(blockHtml)}</details>\n`;
  }
}

function cellHtml(cell: Cell): Markup {
  if (typeof cell === "string") return html`${cell}`;
  if ("verdict" in cell) return html`<span class="badge ${cell.verdict}">${cell.verdict}</span>`;
  return "code" in cell ? html`<code>${cell.code}</code>` : html`${cell.figure}`;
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
  const layout = classes.filter((name) => name === "words").length > 2 ? "cards" : "grid";
  return html`<div class="table ${layout}"><table><thead><tr>${head}</tr></thead><tbody>${rows}</tbody></table></div>\n`;
}

function chartHtml(chart: ChartSpec): Markup {
  const figures = blockHtml({ kind: "folded", summary: `Figures (${chart.valueAxis})`, blocks: [chartTable(chart)] });
  const canvas = html`<canvas role="img" aria-label="${chart.title}" data-chart="${JSON.stringify(chart)}"></canvas>`;
  return html`<figure><figcaption>${chart.title}</figcaption><div class="plot">${canvas}</div>${figures}</figure>\n`;
}
