import { setTimeout as sleep } from "node:timers/promises";
import type { DecodePass } from "@lanegate/schema";
import { ENGINES } from "../engines/index.js";
import { EndpointError } from "../errors.js";
import { parseMetrics, sumMetric } from "../metrics/prometheus.js";
import type { Target } from "./request.js";

type Counters = Record<"generated" | "drafted" | "accepted", number | null>;

/** The server's running totals, or `null` if it serves no metrics. */
export async function readCounters({ client, metricsPath, options }: Target): Promise<Counters | null> {
  const reply = await client.get(metricsPath, { signal: options.signal, timeoutMs: 10_000 }).catch((error) => {
    if (!(error instanceof EndpointError)) throw error;
  });
  if (!reply?.ok) return null;
  const samples = parseMetrics(reply.text);
  // A proxy hides which engine it is, and may still pass its metrics on.
  const total = (counter: keyof Counters): number | null =>
    Object.values(ENGINES)
      .map(({ counters }) => sumMetric(samples, counters[counter] ?? ""))
      .find(Number.isFinite) ?? null;
  return { generated: total("generated"), drafted: total("drafted"), accepted: total("accepted") };
}

const LAG_POLLS = 15;
const LAG_POLL_MS = 200;

/** How far the counters have moved. They lag the replies, so this waits a little for the tokens that were received. */
export async function countedSince(
  target: Target,
  before: Counters | null,
  receivedTokens: number,
): Promise<Pick<DecodePass, "counted_tokens" | "counted_draft">> {
  for (let poll = 1; ; poll++) {
    const after = before === null ? null : await readCounters(target);
    // Some series appear only with their first increment.
    const moved = (name: keyof Counters): number | null =>
      after?.[name] == null ? null : Math.round(after[name] - (before?.[name] ?? 0));
    const [tokens, drafted, accepted] = [moved("generated"), moved("drafted") ?? 0, moved("accepted") ?? -1];
    if (tokens === null || tokens >= receivedTokens || poll === LAG_POLLS) {
      return { counted_tokens: tokens, counted_draft: drafted > 0 && accepted >= 0 ? { drafted, accepted } : null };
    }
    await sleep(LAG_POLL_MS);
  }
}
