import { argument, checkArguments } from "@lanegate/core";
import { z } from "zod";

export const sha256Schema = z.string().regex(/^[0-9a-f]{64}$/, "expected a SHA-256: 64 lower-case hex digits");
export const commitSchema = z.string().regex(/^[0-9a-f]{7,64}$/, "expected a commit: 7 to 64 lower-case hex digits");
export const countSchema = z.int().nonnegative();

const MS_PER_UNIT: Record<string, number> = { ns: 1e-6, us: 1e-3, µs: 1e-3, ms: 1, s: 1e3, m: 6e4, min: 6e4, h: 36e5 };

/** Milliseconds in a duration such as `65s`, `0.08 ms` or `2min`; `null` if the text is not one. */
export function parseDurationMs(text: string): number | null {
  checkArguments("parseDurationMs", { text: [argument.text, text] });
  const match = /^(\d+(?:\.\d*)?|\.\d+)\s*([a-zµ]+)$/.exec(text.trim().toLowerCase().replace("μ", "µ"));
  const unit = match?.[2];
  return unit !== undefined && Object.hasOwn(MS_PER_UNIT, unit) ? Number(match?.[1]) * (MS_PER_UNIT[unit] ?? 0) : null;
}

// A timer that is set for more than 2^31 ms fires at once.
const MAX_DURATION_MS = 500 * 3_600_000;
const DURATION_HINT = "expected a duration with its unit, such as 65s, 500ms or 2min";

/** A duration as people write it, read into milliseconds. A bare number other than 0 is refused as ambiguous. */
export const durationMsSchema = z
  .union([z.string(), z.literal(0)], { error: DURATION_HINT })
  .transform((value, context) => {
    const ms = value === 0 ? 0 : parseDurationMs(value);
    if (ms !== null && ms <= MAX_DURATION_MS) return ms;
    context.addIssue({ code: "custom", message: ms === null ? DURATION_HINT : "is longer than the limit of 500h" });
    return z.NEVER;
  });

/** A time limit, which nothing could keep if it were 0. */
export const timeoutMsSchema = durationMsSchema.refine((ms) => ms > 0, "expected a duration above 0");

const SIZE_HINT = "expected a size with its unit, such as 256MiB or 20GB";

/** A size as people write it, read into bytes. `G` and `GB` are decimal, `Gi` and `GiB` binary. */
export const sizeBytesSchema = z.union([z.string(), z.literal(0)], { error: SIZE_HINT }).transform((value, context) => {
  if (value === 0) return 0;
  const match = /^(\d{1,15}(?:\.\d+)?)\s*(?:b|([kmgt])(i?)b?)$/.exec(value.trim().toLowerCase());
  if (match === null) {
    context.addIssue({ code: "custom", message: SIZE_HINT });
    return z.NEVER;
  }
  const [, amount, prefix = "", binary] = match;
  return Math.round(Number(amount) * (binary ? 1024 : 1000) ** ["", "k", "m", "g", "t"].indexOf(prefix));
});

/** Environment variables as people write them: YAML reads `1` and `true` as numbers and booleans. */
export const environmentSchema = z.record(
  z.string().regex(/^[^=\0]+$/, "expected the name of an environment variable"),
  z.union([z.string(), z.number(), z.boolean()]).transform(String),
);
