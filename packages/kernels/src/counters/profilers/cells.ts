import type { CounterProfiler, CounterSample } from "@lanegate/schema";
import { parse } from "csv-parse/sync";
import { product } from "../../workload/product.js";
import { columnsOf, furtherColumnsOf } from "../measures.js";

/** The cells of each line that `keep` accepts. Both profilers print other text around their tables. */
export function csvRows(text: string, keep: (line: string) => boolean): string[][] {
  // What follows the last newline is a line that the profiler never finished.
  const lines = text
    .split("\n")
    .slice(0, -1)
    .map((line) => line.trim());
  return parse(lines.filter(keep).join("\n"), { trim: true, relax_column_count: true, relax_quotes: true });
}

/** `1,024.5` is a number; `n/a`, `nan` and an empty cell are not. */
export function numberIn(cell: string | undefined): number | null {
  const digits = /^-?(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?(?:e[+-]?\d+)?$/i.exec(cell ?? "")?.[0];
  const value = Number(digits?.replaceAll(",", ""));
  return Number.isFinite(value) ? value : null;
}

/** 48 for `(6, 8, 1)` or `6; 8; 1`. */
export function productOf(extents: string | undefined): number | null {
  const numbers = extents?.match(/\d+/g);
  return numbers ? product(numbers.map(Number)) : null;
}

export function valuesIn(row: Record<string, string | undefined>, profiler: CounterProfiler): CounterSample["values"] {
  const columns = [...columnsOf(profiler), ...furtherColumnsOf(profiler).filter((column) => column in row)];
  return Object.fromEntries(columns.map((column) => [column, numberIn(row[column])]));
}

export function recordOf(header: readonly string[], cells: readonly string[]): Record<string, string | undefined> {
  return Object.fromEntries(header.map((name, at) => [name, cells[at]]));
}
