import { sum } from "@lanegate/core/stats";
import { z } from "zod";

/** A count that a server may or may not report. */
export type Count = number | null;

/** Reads a count from a server's reply, where anything else means "not reported". */
export const reportedCount = z.int().nonnegative().nullable().catch(null);

/** A part of a server's reply that some builds lack. */
export function reported<Schema extends z.ZodType>(schema: Schema): z.ZodCatch<z.ZodNullable<Schema>> {
  return schema.nullable().catch(null);
}

/** The sum, if every part is known. */
export function sumOfAll(counts: readonly Count[]): Count {
  return counts.every((count) => count !== null) ? sum(counts) : null;
}

/** The sum of the known parts, if there is one. */
export function sumOfAny(counts: readonly (Count | undefined)[]): Count {
  const known = counts.filter((count) => typeof count === "number");
  return known.length === 0 ? null : sum(known);
}
