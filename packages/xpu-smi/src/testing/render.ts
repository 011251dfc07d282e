/** A table as 1.x draws it: a cell that is too long breaks after a space, comma or slash, and hangs by two. */
export function bordered(widths: number[], rows: (string[] | "rule")[]): string {
  const rule = `+${widths.map((width) => "-".repeat(width + 2)).join("+")}+`;
  const lines = rows.flatMap((row) => {
    if (row === "rule") return rule;
    const cells = row.map((cell, at) => cell.split("\n").flatMap((part) => wrap(part, widths[at])));
    const height = Math.max(...cells.map((parts) => parts.length));
    return Array.from(
      { length: height },
      (_, y) => `| ${cells.map((parts, x) => (parts[y] ?? "").padEnd(widths[x])).join(" | ")} |`,
    );
  });
  return `${[rule, ...lines, rule].join("\n")}\n`;
}

function wrap(text: string, width: number): string[] {
  if (text.length <= width) return [text];
  const fits = /^.{3,}[ ,/]/.exec(text.slice(0, width))?.[0] ?? text.slice(0, width);
  return [fits, ...wrap(`  ${text.slice(fits.length)}`, width)];
}

/** A table as 2.x draws it. */
export function borderless(rows: string[][]): string {
  const widths = rows[0].map((_, at) => Math.max(...rows.map((row) => row[at].length)));
  return `${rows.map((row) => `  ${row.map((cell, at) => cell.padEnd(widths[at])).join("     ")}`).join("\n")}\n`;
}

export function padded(widths: number[], rows: (string | number)[][]): string {
  return `${rows.map((row) => row.map((cell, at) => String(cell).padEnd(widths[at] ?? 0)).join("")).join("\n")}\n`;
}

export function json(value: unknown): string {
  return `${JSON.stringify(value, null, 4)}\n`;
}
