import { parse } from "csv-parse/browser/esm/sync";
import type { Line } from "./lines.js";

/** The cells of one CSV line, trimmed. Spreadsheets save with semicolons or tabs, so the separator can be given. */
export function splitCsv(text: string, separator: string): string[] {
  // Starting a parser for each line of a long dump, which has no quotes, would take most of the time.
  const cells = text.includes('"') ? quotedCells(text, separator) : text.split(separator);
  return cells.map((cell) => cell.trim());
}

/** A line that was cut inside a quote has no cells, and so is reported as ragged. */
function quotedCells(text: string, delimiter: string): string[] {
  const [cells = []] = parse(text, { delimiter, ltrim: true, relax_quotes: true, skip_records_with_error: true });
  return cells;
}

export function separatorOf(header: string): string | null {
  return [",", ";", "\t"].find((separator) => header.includes(separator)) ?? null;
}

export function isBordered(line: Line): boolean {
  return line.text.trimStart().startsWith("|");
}

/** The two cells of a label and value table. A borderless row with one cell gives it as the label. */
export function twoCells(line: Line): [label: string, value: string] {
  if (isBordered(line)) {
    const [, label = "", value = ""] = line.text.split("|");
    return [label.trim(), value.trim()];
  }
  const gap = line.flat.search(/\s\s|\t/);
  return gap < 0 ? [line.flat, ""] : [line.flat.slice(0, gap), line.flat.slice(gap).trim()];
}

/** `Label: value`, split at the first colon that ends a word: values such as PCI addresses hold colons too. */
export function labelled(text: string): [label: string, value: string] | null {
  const match = /^([A-Za-z][\w ()/%.-]{0,60}):(?:\s|$)/.exec(text);
  return match ? [(match[1] as string).trim(), text.slice(match[0].length).trim()] : null;
}

/** Undoes 1.x's wrapping, which breaks a cell after a space, a comma or a slash. */
export function unwrap(start: string, rest: string): string {
  return start === "" || start.endsWith("/") ? start + rest : `${start} ${rest}`;
}

/** The id in a row that opens one device's part of a label and value table. */
export function deviceIdRow(line: Line): number | null {
  const match = /^Device ID\s+(\d{1,9})$/i.exec(line.flat);
  return match ? Number(match[1]) : null;
}
