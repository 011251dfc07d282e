import type { DecodeRow } from "@lanegate/schema";
import { row } from "./legs.js";

/** How 128 tokens, made at a steady pace, reach the client. */
export interface Delivery {
  stepMs?: number;
  prefillMs?: number;
  /** Tokens in the first chunk, and in each other. */
  first?: number;
  bundle?: number;
  /** The first tokens are counted, and never sent. */
  hidden?: number;
  /** Whether chunks say how many tokens they hold. */
  sized?: boolean;
  /** Whether the server reports its own timings. */
  clock?: boolean;
  /** A proxy hands chunks on in groups, or keeps the first ones back, and sends what waited `gapMs` apart. */
  flushEvery?: number;
  holdFirst?: number;
  gapMs?: number;
}

const TOKENS = 128;

export function delivered(delivery: Delivery): DecodeRow {
  const { stepMs = 5, prefillMs = 100, bundle = 1, first = bundle, hidden = 0, sized = true } = delivery;
  const { flushEvery = 1, holdFirst = 1, gapMs = 0 } = delivery;
  const ends: number[] = [];
  for (let end = hidden + first; end < TOKENS; end += bundle) ends.push(end);
  ends.push(TOKENS);
  const times: number[] = [];
  for (const at of ends.keys()) {
    const releasedBy = ends[Math.max(holdFirst, Math.ceil((at + 1) / flushEvery) * flushEvery) - 1] ?? TOKENS;
    times.push(Math.max(prefillMs + (releasedBy - 1) * stepMs, (times.at(-1) ?? 0) + gapMs));
  }
  const last = times.at(-1) as number;
  return row("p", 1, {
    ...{ prompt_tokens: 50, completion_tokens: TOKENS, one_token_ms: prefillMs },
    ...{ chunk_ms: times, first_text_ms: times[0], last_text_ms: last, total_ms: last },
    chunk_tokens: sized ? ends.map((end, at) => end - (ends[at - 1] ?? hidden)) : null,
    ...(!sized && { token_ids: null }),
    reported: delivery.clock ? { timings: { predicted_n: TOKENS, predicted_ms: (TOKENS - 1) * stepMs } } : {},
  });
}
