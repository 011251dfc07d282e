import { relative, sep } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { visibleText } from "@lanegate/core";

/** Outside text made harmless for a terminal: control and direction characters are shown, not obeyed. */
export function plain(text: string, { keepLines = false }: { keepLines?: boolean } = {}): string {
  return keepLines ? text.split(/\r?\n/).map(visibleText).join("\n") : visibleText(text);
}

/** Rows of cells as aligned, indented columns. Columns listed in `alignRight` hold numbers. */
export function table(rows: readonly (readonly string[])[], alignRight: readonly number[] = []): string {
  const widthOf = (cell: string): number => stripVTControlCharacters(cell).length;
  const widths: number[] = [];
  for (const row of rows) for (const [at, cell] of row.entries()) widths[at] = Math.max(widths[at] ?? 0, widthOf(cell));
  const lines = rows.map((row) => {
    const cells = row.map((cell, at) => {
      const padding = " ".repeat((widths[at] ?? 0) - widthOf(cell));
      return alignRight.includes(at) ? padding + cell : cell + padding;
    });
    return `  ${cells.join("  ")}`.trimEnd();
  });
  return lines.join("\n");
}

/** A path as the user would type it from here. */
export function shownPath(path: string): string {
  const fromHere = relative(process.cwd(), path) || ".";
  return plain(fromHere.split(sep)[0] === ".." ? path : fromHere);
}
