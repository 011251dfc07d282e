import { publicUrl } from "@lanegate/core";
import { type EndpointClient, EndpointError, type MetricSample, parseMetrics, sumMetric } from "@lanegate/endpoint";
import { type Count, sumOfAny } from "../counts.js";

type Labels = Readonly<Record<string, string>>;

/** One reading of one Prometheus page. */
export interface Scrape {
  readonly url: string;
  readonly text: string;
  readonly samples: readonly MetricSample[];
  readonly error: string | null;
}

export function scrapeOf(url: string, text: string): Scrape {
  const samples = parseMetrics(text)
    .filter(({ value }) => Number.isFinite(value))
    .map((sample) => ({ ...sample, name: sample.name.replace(/^(sglang|vllm|llamacpp)_/, "$1:") }));
  return { url, text, samples, error: null };
}

export async function scrape(client: EndpointClient, url: string, signal?: AbortSignal): Promise<Scrape> {
  const failed = (error: string): Scrape => ({ url, text: "", samples: [], error });
  try {
    const reply = await client.get(url, { signal });
    return reply.ok ? scrapeOf(url, reply.text) : failed(`${publicUrl(url)} answered ${reply.status}`);
  } catch (error) {
    if (error instanceof EndpointError) return failed(error.message.replaceAll(url, publicUrl(url)));
    throw error;
  }
}

const RANK_LABELS = ["tp_rank", "pp_rank", "attn_cp_rank"];

/** Every rank of a parallel group repeats the same token counts, while each moves bytes of its own. */
function isCounted({ name, labels }: MetricSample): boolean {
  return name.includes("bytes") || RANK_LABELS.every((rank) => (labels[rank] ?? "0") === "0");
}

/** The total of a series over all pages; `null` if none has it. */
export function levelOf(scrapes: readonly Scrape[], name: string, labels?: Labels): Count {
  const total = sumOfAny(scrapes.map(({ samples }) => sumMetric(samples.filter(isCounted), name, labels)));
  return total === null ? null : Math.max(0, Math.round(total));
}

/** What changed between two readings of the same pages. */
export interface Counters {
  readonly restarted: boolean | null;
  readonly gaps: string[];
  /** A counter that did not exist before grew from 0. Across a restart or a failed reading nothing is known. */
  grew(name: string, labels?: Labels): Count;
  level(name: string, labels?: Labels): Count;
}

export function countersBetween(before: readonly Scrape[], after: readonly Scrape[]): Counters {
  const gaps = [...new Set([...before, ...after].flatMap(({ error }) => error ?? []))];
  const isRead = gaps.length === 0 && after.length > 0;
  const restarted = isRead ? before.some((page, at) => hasRestarted(page, after[at] as Scrape)) : null;
  const level: Counters["level"] = (name, labels) => (isRead ? levelOf(after, name, labels) : null);
  const grew: Counters["grew"] = (name, labels) => {
    const now = restarted ? null : level(name, labels);
    return now === null ? null : Math.max(0, now - (levelOf(before, name, labels) ?? 0));
  };
  return { restarted, gaps, grew, level };
}

function hasRestarted(before: Scrape, after: Scrape): boolean {
  const keyOf = ({ name, labels }: MetricSample): string => name + JSON.stringify(Object.entries(labels).sort());
  const now = new Map(after.samples.map((sample) => [keyOf(sample), sample.value]));
  return before.samples.some((sample) => {
    const value = now.get(keyOf(sample));
    if (sample.name === "process_start_time_seconds") return value !== undefined && value !== sample.value;
    return /^(?:vllm|sglang|llamacpp|lmcache).*_total$/.test(sample.name) && (value ?? 0) < sample.value;
  });
}
