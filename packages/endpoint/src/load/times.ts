/** What the arrival times of an answer under load prove. */
import type { DecodeRow, DecodeWorkload } from "@lanegate/schema";
import type { EndpointClient } from "../client/client.js";
import { hasGuessedChunks, needsOneTokenTime, timingOf } from "../decode/arrivals.js";
import { oneTokenMs } from "../decode/pass.js";
import { ask, rowOf, type Target } from "../decode/request.js";
import type { LoadPoint, LoadRequest } from "./point.js";

export const SHORT_QUESTION = "Write a long story.";

type Workload = Omit<DecodeWorkload, "prompts">;

/** What further requests showed. */
interface Probe {
  /** How long the same prompt takes for one token. */
  readonly prefillMs?: number | null;
  /** Whether something keeps this server's answers back, and then replays them faster than they were made. */
  readonly isReplayed?: boolean;
}

// Each start of a server has a client of its own.
const replays = new WeakMap<EndpointClient, boolean>();

/** Sends further requests, untimed, where an answer's own times leave its rate in doubt. */
export async function probeFor(
  target: Target,
  { users, depth }: LoadPoint,
  { text, row, workload }: { readonly text: string; readonly row: DecodeRow; readonly workload: Workload },
): Promise<Probe> {
  if (!needsOneTokenTime(row)) return {};
  if (!replays.has(target.client)) {
    // Twice, since a hiccup can look the same.
    replays.set(target.client, (await seemsHeld(target, workload)) && (await seemsHeld(target, workload)));
  }
  // With other users or a cached context, no second request would wait as this one did.
  const isRepeatable = users === 1 && depth === 0;
  const prefillMs = isRepeatable && hasGuessedChunks(row) ? await oneTokenMs(target, text, workload) : null;
  return { prefillMs, isReplayed: replays.get(target.client) };
}

/** Under load a queue explains any wait for the first token, so this asks alone, with a short prompt. */
async function seemsHeld(target: Target, workload: Workload): Promise<boolean> {
  const row = rowOf("probe", await ask(target, SHORT_QUESTION, workload), target.engine);
  const prefillMs = await oneTokenMs(target, SHORT_QUESTION, workload);
  return prefillMs !== null && timingOf({ ...row, one_token_ms: prefillMs }) === "held";
}

export function timesOf(
  row: DecodeRow,
  { prefillMs, isReplayed }: Probe,
): Omit<LoadRequest, "sent_ms" | "depth_tokens"> {
  const firstMs = row.streamed ? (row.chunk_ms[0] ?? null) : null;
  // The wait for a chunk of unknown size says nothing of how many tokens it brought.
  const one_token_ms = (hasGuessedChunks(row) ? prefillMs : firstMs) ?? undefined;
  const timing = isReplayed ? "held" : timingOf({ ...row, one_token_ms });
  const { marks: [mark] = [], tokS = null, doubt = 0 } = typeof timing === "string" ? {} : timing;
  const countedBack = mark && tokS ? mark.atMs - (1000 * (mark.tokens - 1)) / tokS : 0;
  const madeMs = hasGuessedChunks(row) ? (prefillMs ?? 0) : countedBack;
  return {
    first_token_ms: firstMs,
    ...(firstMs && madeMs > 0 && firstMs - madeMs >= 1 && { held_ms: Math.round(firstMs - madeMs) }),
    total_ms: row.total_ms,
    prompt_tokens: row.prompt_tokens,
    cached_tokens: row.cached_tokens,
    output_tokens: row.completion_tokens,
    decode_tok_s: tokS,
    ...(doubt > 0 && { decode_doubt: doubt }),
  };
}
