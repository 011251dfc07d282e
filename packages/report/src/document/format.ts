import type { Cell } from "@lanegate/core";

const NOT_MEASURED = "not measured";
const whole = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });
const fraction = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 4 });

export function formatNumber(value: number): string {
  return Number.isInteger(value) || Math.abs(value) >= 1000 ? whole.format(value) : fraction.format(value);
}

export function figure(value: number | null | undefined): Cell {
  return { figure: value === null || value === undefined ? NOT_MEASURED : formatNumber(value) };
}

export function bytesFigure(bytes: number | null): Cell {
  if (bytes === null) return { figure: NOT_MEASURED };
  const power = Math.min(4, Math.floor(Math.log10(Math.max(1, bytes)) / 3));
  return { figure: `${fraction.format(bytes / 1000 ** power)} ${["B", "kB", "MB", "GB", "TB"][power]}` };
}

/** A stored key or status as words. */
export function words(key: string): string {
  return key.replaceAll("_", " ");
}

/** Any stored value on one line. */
export function formatValue(value: unknown): string {
  if (value === null || value === undefined) return "–";
  if (typeof value === "number") return formatNumber(value);
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (typeof value !== "object") return String(value);
  if (Array.isArray(value)) return value.length === 0 ? "none" : value.map(formatValue).join(", ");
  return valueLines(value).join("; ");
}

/** Any stored value, with each key of an object on a line of its own. */
export function valueLines(value: unknown): string[] {
  if (typeof value !== "object" || value === null || Array.isArray(value)) return [formatValue(value)];
  const known = Object.entries(value).filter(([, item]) => item !== null);
  return known.length === 0 ? ["–"] : known.map(([key, item]) => `${words(key)}: ${formatValue(item)}`);
}

/** `97% interval`. It is rounded down, so that it never claims more than it covers. */
export function intervalName(confidence: number): string {
  return `${Math.floor(confidence * 100)}% interval`;
}

/** `2026-01-31 09:05 UTC` */
export function formatTime(isoTime: string): string {
  return `${new Date(isoTime).toISOString().slice(0, 16).replace("T", " ")} UTC`;
}

/** A message in pieces: text, what stood between backticks, text, and so on. */
export function splitAtBackticks(message: string): string[] {
  return message.split(/(?<!`)`([^`\s](?:[^`]*[^`\s])?)`(?!`)/);
}
