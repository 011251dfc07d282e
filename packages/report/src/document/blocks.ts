import type { Block, Cell, ChartSpec, ScatterSpec, Section, Series, Table } from "@lanegate/core";
import { figure, formatNumber } from "./format.js";

/** Named values. One that is `undefined` or `null` does not apply, and is left out. */
export function facts(entries: readonly (readonly [string, Cell | null | undefined])[]): Block[] {
  const known = entries.flatMap(([name, value]) =>
    value === undefined || value === null ? [] : [[name, value] as const],
  );
  return known.length > 0 ? [{ kind: "facts", facts: known }] : [];
}

export function table(columns: readonly string[], rows: readonly (readonly Cell[])[]): Block[] {
  return rows.length > 0 ? [{ kind: "table", columns, rows }] : [];
}

export function folded(summary: string, blocks: readonly Block[]): Block[] {
  return blocks.length > 0 ? [{ kind: "folded", summary, blocks }] : [];
}

/** The first card's blocks, and each other card's folded. */
export function firstCardOpen(cards: readonly (readonly [id: string, blocks: readonly Block[]])[]): Block[] {
  return cards.flatMap(([id, blocks], at) => (at === 0 ? blocks : folded(`Card ${id}`, blocks)));
}

export function pageOnly(blocks: readonly Block[]): Block[] {
  return blocks.length > 0 ? [{ kind: "page-only", blocks }] : [];
}

export function warnings(messages: readonly string[]): Block[] {
  return messages.length > 0 ? [{ kind: "warnings", messages }] : [];
}

/** A section, or none if there is nothing to put in it. */
export function section(title: string, blocks: readonly Block[]): Section[] {
  return blocks.length > 0 ? [{ title, blocks }] : [];
}

/** The figures that a chart draws. */
export function chartTable({ labelAxis, labels, series }: ChartSpec): Table {
  return {
    kind: "table",
    columns: [labelAxis, ...series.map(({ name }) => name)],
    rows: labels.map((label, at) => [label, ...series.map((each) => figureAt(each, at))]),
  };
}

function figureAt({ values, intervals }: Series, at: number): Cell {
  const [value, interval] = [values[at], intervals?.[at]];
  if (value === null || value === undefined || !interval) return figure(value);
  return { figure: `${formatNumber(value)} (${formatNumber(interval.low)} to ${formatNumber(interval.high)})` };
}

export function scatterTable({ xAxis, yAxis, series }: ScatterSpec): Table {
  return {
    kind: "table",
    columns: ["Point", "Group", xAxis, yAxis],
    rows: series.flatMap(({ name, points }) => points.map(({ x, y, label }) => [label, name, figure(x), figure(y)])),
  };
}

export function isFigureColumn({ rows }: Table, column: number): boolean {
  return rows.every((row) => typeof row[column] === "object" && "figure" in row[column]);
}
