import { checkArguments } from "@lanegate/core";
import { sum } from "@lanegate/core/stats";
import { z } from "zod";
import { LOAD_METRICS, type LoadMetricName, metricNameSchema } from "../load/metrics.js";
import type { PointSample } from "../load/point.js";

/** What a limit can be set on. Each is judged at its worst load; the other figures are averaged over the loads. */
const PEAKS: readonly string[] = ["latency", "memory", "card-memory"];

/** The geometric mean over the loads, so that each counts alike; `null` if one was not measured. */
export function overLoads(name: LoadMetricName, samples: readonly PointSample[]): number | null {
  const values = samples.flatMap((sample) => LOAD_METRICS[name].of(sample) ?? []);
  if (values.length < samples.length) return null;
  return PEAKS.includes(name) ? Math.max(...values) : Math.exp(sum(values.map(Math.log)) / values.length);
}

export function figuresOf(samples: readonly PointSample[]): Record<string, number | null> {
  return Object.fromEntries(metricNameSchema.options.map((name) => [name, overLoads(name, samples)]));
}

/** `41.3 tok/s`, `KL 0.0021` */
export function formatTuneFigure(name: LoadMetricName | "drift", value: number | null | undefined): string {
  checkArguments("formatTuneFigure", {
    name: [metricNameSchema.or(z.literal("drift")), name],
    value: [z.number().nullish(), value],
  });
  if (value === null || value === undefined) return "–";
  const digits =
    value >= 100
      ? Math.round(value).toLocaleString("en-US")
      : String(Number(value.toPrecision(name === "drift" ? 2 : 3)));
  return name === "drift" ? `KL ${digits}` : `${digits} ${LOAD_METRICS[name].unit}`;
}
