import { argument, checkArguments } from "@lanegate/core";
import { sum } from "@lanegate/core/stats";
import { z } from "zod";

export interface MetricSample {
  readonly name: string;
  readonly labels: Readonly<Record<string, string>>;
  readonly value: number;
}

// A name, labels whose values may hold any mark, a value, and perhaps a timestamp and an exemplar.
const SAMPLE = /^([a-zA-Z_:][\w:]*)(?:\s*\{((?:"(?:[^"\\]|\\.)*"|[^"}])*)\}\s*|\s+)(\S+)(?:\s+-?[\d.]+)?(?: # \{.*)?$/;
const LABEL = /[\s,]*([a-zA-Z_]\w*)\s*=\s*"([^"\\]*(?:\\.[^"\\]*)*)"/gy;

/** The samples in Prometheus's text format. Comments, and lines that are not samples, are left out. */
export function parseMetrics(text: string): MetricSample[] {
  checkArguments("parseMetrics", { text: [argument.text, text] });
  return text.split(/[\r\n]+/).flatMap((line) => {
    const [, name, labels = "", written = ""] = SAMPLE.exec(line.trim()) ?? [];
    const value = Number(written.replace(/inf$/i, "Infinity"));
    if (name === undefined || (Number.isNaN(value) && written.toLowerCase() !== "nan")) return [];
    return [{ name, labels: parseLabels(labels), value }];
  });
}

function parseLabels(text: string): Record<string, string> {
  const decode = (value: string): string => value.replace(/\\([n"\\])/g, (_all, mark) => (mark === "n" ? "\n" : mark));
  return Object.fromEntries([...text.matchAll(LABEL)].map(([, name, value = ""]) => [name, decode(value)]));
}

// A page has thousands of samples, and is summed many times, so its first stands for all.
const samplesSchema = z.custom(
  (value) => Array.isArray(value) && typeof (value[0] ?? { labels: {} }).labels === "object",
  "expected what parseMetrics gives",
);

/** The sum of the series with exactly this name and at least these labels; `null` if there is none. */
export function sumMetric(
  samples: readonly MetricSample[],
  name: string,
  labels: Readonly<Record<string, string>> = {},
): number | null {
  checkArguments("sumMetric", {
    samples: [samplesSchema, samples],
    name: [argument.text, name],
    labels: [z.record(argument.text, argument.text), labels],
  });
  const wanted = Object.entries(labels);
  const found = samples.filter(
    (sample) => sample.name === name && wanted.every(([label, value]) => sample.labels[label] === value),
  );
  return found.length === 0 ? null : sum(found.map(({ value }) => value));
}
