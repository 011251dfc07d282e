import type { Json } from "../input/json.js";

/** Turns a value as printed into a typed one, or `null` if it is missing or unreadable. */
export type Convert<T> = (value: Json | undefined) => T | null;

export const KIB = 1024;
export const MIB = 1024 * KIB;

const MISSING = /^(?:|n\/a|unknown|none|not detected|not supported|-1|-?nan)$/i;
const NUMBER = /^(-?\d{1,20}(?:\.\d{0,30})?(?:e[-+]?\d{1,2})?) {0,9}([a-z%°][a-z/ ]{0,20})?$/i;
// Nearly every cell of a long dump is one of these.
const PLAIN_NUMBER = /^\d{1,20}(?:\.\d+)?$/;
const BYTES_PER_UNIT = new Map([
  ["b", 1],
  ["kib", KIB],
  ["mib", MIB],
  ["gib", KIB * MIB],
  ["mb/s", 1e6],
  ["gb/s", 1e9],
]);

/** Whether the value is one of the tool's many ways to say that it has none. */
export function isMissing(value: Json | undefined): boolean {
  return value == null || value === -1 || (typeof value === "string" && MISSING.test(value.trim()));
}

export const text: Convert<string> = (value) =>
  isMissing(value) || typeof value === "object" ? null : String(value).trim();

function quantity(value: Json | undefined): { amount: number; unit: string | undefined } | null {
  if (isMissing(value)) return null;
  if (typeof value === "number") return Number.isFinite(value) ? { amount: value, unit: undefined } : null;
  const match = typeof value === "string" ? NUMBER.exec(value.trim()) : null;
  return match && { amount: Number(match[1]), unit: match[2]?.toLowerCase() };
}

/** A number, with or without its unit written after it. */
export const number: Convert<number> = (value) =>
  typeof value === "string" && PLAIN_NUMBER.test(value) ? Number(value) : (quantity(value)?.amount ?? null);

export const count: Convert<number> = (value) => {
  const found = quantity(value);
  return found && found.unit === undefined && Number.isSafeInteger(found.amount) && found.amount >= 0
    ? found.amount
    : null;
};

/** Bytes, or bytes per second. A bare number is in bytes already. */
export const bytes: Convert<number> = (value) => {
  const found = quantity(value);
  const scale = BYTES_PER_UNIT.get(found?.unit ?? "b");
  return found && scale ? Math.round(found.amount * scale) : null;
};

/** For the figures that the tool gives as 0 when it could not read them. */
export function nonZero(convert: Convert<number>): Convert<number> {
  return (value) => convert(value) || null;
}

/** A PCI address, in lower case. */
export const bdf: Convert<string> = (value) => text(value)?.toLowerCase() ?? null;

/** The items of a list, or of text with commas between them. */
export function listOf<T>(convert: Convert<T>): Convert<T[]> {
  return (value) => {
    const items = Array.isArray(value) ? value : text(value)?.split(",");
    return items?.map(convert).filter((item) => item !== null) ?? null;
  };
}
