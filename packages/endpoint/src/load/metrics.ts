import { median, quantile, sum } from "@lanegate/core/stats";
import { z } from "zod";
import { waveMs } from "./measure.js";
import type { LoadRequest, PointSample, Wave } from "./point.js";

export const metricNameSchema = z.enum([
  "prefill",
  "first-token",
  "decode",
  "throughput",
  "latency",
  "memory",
  "card-memory",
  "energy",
]);
export type LoadMetricName = z.infer<typeof metricNameSchema>;

export interface LoadMetric {
  readonly title: string;
  readonly unit: string;
  readonly better: "higher" | "lower";
  /** Whether it is a speed, which gets faster or slower rather than better or worse. */
  readonly isSpeed: boolean;
  /** Whether shorter answers would flatter it. */
  readonly needsEqualOutput: boolean;
  of(sample: PointSample): number | null;
}

const rate = { unit: "tok/s", better: "higher", isSpeed: true, needsEqualOutput: false } as const;
const time = { ...rate, unit: "ms", better: "lower" } as const;
const size = { ...time, unit: "MiB", isSpeed: false } as const;

export const LOAD_METRICS: Readonly<Record<LoadMetricName, LoadMetric>> = {
  prefill: { ...rate, title: "prefill", of: ({ waves }) => typical(waves.map(prefillRate)) },
  "first-token": {
    ...time,
    title: "first token",
    of: (sample) => typical(requestsOf(sample).map((each) => each.first_token_ms)),
  },
  decode: { ...rate, title: "decode", of: (sample) => typical(requestsOf(sample).map((each) => each.decode_tok_s)) },
  throughput: {
    ...rate,
    title: "total throughput",
    needsEqualOutput: true,
    of: ({ waves }) => typical(waves.map(throughput)),
  },
  latency: {
    ...time,
    title: "p95 latency",
    needsEqualOutput: true,
    of: (sample) =>
      quantile(
        requestsOf(sample).map((each) => each.total_ms),
        0.95,
      ),
  },
  memory: { ...size, title: "peak memory", of: ({ memory_bytes }) => ratio(memory_bytes, 2 ** 20) },
  "card-memory": {
    ...size,
    title: "peak card memory",
    of: ({ card_memory_bytes }) => ratio(card_memory_bytes, 2 ** 20),
  },
  energy: {
    ...size,
    title: "energy",
    unit: "J/tok",
    needsEqualOutput: true,
    of: (sample) => ratio(total(sample.waves.map((wave) => wave.energy_joules)), outputTokens(requestsOf(sample))),
  },
};

export function requestsOf({ waves }: PointSample): LoadRequest[] {
  return waves.flatMap(({ requests }) => requests);
}

export function outputTokens(requests: readonly LoadRequest[]): number | null {
  return total(requests.map((request) => request.output_tokens));
}

/** All the users' new prompt tokens, over the time until the last of them has a first token. */
function prefillRate({ requests }: Wave): number | null {
  const fresh = total(requests.map(({ prompt_tokens, depth_tokens }) => prompt_tokens && prompt_tokens - depth_tokens));
  const waits = requests.flatMap(({ sent_ms, first_token_ms, held_ms = 0 }) =>
    first_token_ms === null ? [] : sent_ms + first_token_ms - held_ms,
  );
  // An answer that arrives all at once hides when its prefill ended.
  const isSeen = waits.length === requests.length && requests.some(({ decode_tok_s }) => decode_tok_s !== null);
  return isSeen ? ratio(fresh, Math.max(...waits) / 1000) : null;
}

function throughput(wave: Wave): number | null {
  return ratio(outputTokens(wave.requests), waveMs(wave) / 1000);
}

/** The median, if at least half were measured. */
function typical(values: readonly (number | null)[]): number | null {
  const known = values.filter((value) => value !== null);
  return known.length > 0 && 2 * known.length >= values.length ? median(known) : null;
}

function total(values: readonly (number | null)[]): number | null {
  return values.includes(null) ? null : sum(values.filter((value) => value !== null));
}

function ratio(above: number | null, below: number | null): number | null {
  return above !== null && below !== null && above > 0 && below > 0 ? above / below : null;
}
