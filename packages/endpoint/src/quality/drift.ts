import { sum } from "@lanegate/core/stats";
import { z } from "zod";
import { meanAndReach, rounded } from "../compare/student.js";
import type { Token } from "../engines/engine.js";
import type { TopTokens } from "./sheet.js";

const estimateSchema = z.strictObject({ value: z.number(), low: z.number(), high: z.number() });
type Estimate = z.infer<typeof estimateSchema>;

/** With 95% intervals. KL is in nats, and top-1 agreement a share. */
export const driftSchema = z.strictObject({ steps: z.int(), kl: estimateSchema, top1: estimateSchema });
export type Drift = z.infer<typeof driftSchema>;

export type Step = readonly [reference: TopTokens, other: TopTokens];

// Log-probabilities come as 32-bit floats, so a smaller remainder is rounding.
const LEAST_MASS = 1e-7;
const BATCHES = 12;
const LEAST_STEPS = 8;
const Z_95 = 1.959964;

export function isSameToken(a: Token | undefined, b: Token | undefined): boolean {
  if (a === undefined || b === undefined) return false;
  return a.id !== null && b.id !== null ? a.id === b.id : a.text === b.text;
}

/**
 * The divergence over the reference's listed tokens, and one bucket for all the rest. A token that the other list
 * lacks gets its share of what that list leaves over, but no more than its last entry has.
 */
export function klDivergence([reference, other]: Step): number {
  const unmatched = [...other];
  const pairs = reference.map((token) => {
    const at = unmatched.findIndex((each) => isSameToken(token, each));
    const [match] = at < 0 ? [] : unmatched.splice(at, 1);
    return { p: Math.exp(token.logprob), q: match === undefined ? null : Math.exp(match.logprob) };
  });
  const rest = (masses: readonly number[]): number => Math.max(LEAST_MASS, 1 - sum(masses));
  const listed = other.map(({ logprob }) => Math.exp(logprob));
  const scale = rest(listed) / rest(pairs.flatMap(({ p, q }) => (q === null ? [] : p)));
  const buckets = pairs.map(({ p, q }) => ({ p, q: q ?? Math.min(p * scale, ...listed) }));
  buckets.push({ p: rest(buckets.map(({ p }) => p)), q: rest(buckets.map(({ q }) => q)) });
  return Math.max(0, sum(buckets.map(({ p, q }) => (p > 0 ? p * Math.log(p / Math.max(q, 1e-30)) : 0))));
}

export function driftOf(steps: readonly Step[]): Drift | null {
  if (steps.length < LEAST_STEPS) return null;
  const agreed = steps.filter(([reference, other]) => isSameToken(reference[0], other[0])).length;
  return { steps: steps.length, kl: skewedMean(steps.map(klDivergence)), top1: share(agreed, steps.length) };
}

/** Neighbouring steps are alike, so the interval comes from runs of them. It is a ratio, since a few steps hold most of the sum. */
function skewedMean(values: readonly number[]): Estimate {
  const count = Math.min(BATCHES, values.length);
  const edge = (at: number): number => Math.round((at * values.length) / count);
  const batches = Array.from(
    { length: count },
    (_none, at) => (sum(values.slice(edge(at), edge(at + 1))) * count) / values.length,
  );
  const { mean, reach } = meanAndReach(batches, 0.025);
  const factor = mean > 0 ? Math.exp(reach / mean) : 1;
  return { value: rounded(mean), low: rounded(mean / factor), high: rounded(mean * factor) };
}

/** Wilson's interval. */
function share(hits: number, count: number): Estimate {
  const weight = count + Z_95 ** 2;
  const centre = (hits + Z_95 ** 2 / 2) / weight;
  const reach = (Z_95 * Math.sqrt((hits * (count - hits)) / count + Z_95 ** 2 / 4)) / weight;
  return {
    value: rounded(hits / count),
    low: rounded(Math.max(0, centre - reach)),
    high: rounded(Math.min(1, centre + reach)),
  };
}
