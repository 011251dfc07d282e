/** What the arrival times of an answer prove about the rate at which it was made. */
import { sum } from "@lanegate/core/stats";
import type { DecodeRow } from "@lanegate/schema";
import { z } from "zod";

/** A moment at which all that the server had made had arrived. */
export interface Mark {
  readonly atMs: number;
  readonly tokens: number;
  readonly chunks: number;
}

export interface Timed {
  readonly marks: readonly Mark[];
  /** From the first mark to the last. */
  readonly tokS: number;
  /** By what share the way that the answer was split could have moved its rate. */
  readonly doubt: number;
}

export type Untimed = "uncounted" | "unstreamed" | "hidden" | "bursts" | "held" | "unsized";

// A server may hold back the end-of-sequence token, or the bytes of an unfinished last character.
export const WITHHELD_TOKENS = 3;
const LEAST = { marks: 3, tokens: 32 };
/** How far a rate from guessed chunk sizes may lie above what is proved. */
const GUESS_MARGIN = 1.05;
const CLOCK_MARGIN = 1.1;
/** A wait for the first chunk may be this much longer than is explained. */
const WAIT_SLACK = { ms: 50, ofSpan: 0.1, ofPrefill: 0.25 };

/** The rate of an answer, or why its arrival times do not show one. */
export function timingOf(row: DecodeRow): Timed | Untimed {
  const seen = spanOf(row);
  if (typeof seen === "string") return seen;
  const clock = clockRate(row);
  const span = clock === null ? seen : unhurried(seen, clock);
  const { marks, first, tokens, tokS } = span;
  if (clock === null ? wasHeld(row, span) : tokS > CLOCK_MARGIN * clock) return "held";
  // A buffer ends anywhere in an event, so each end of the span may be a token off.
  const doubt = first.chunks > 1 ? 2 / tokens : 0;
  if (row.chunk_tokens !== null) return { marks, tokS, doubt };

  const { least, most } = boundsOf(row, span);
  if (Math.min(tokS, most) > GUESS_MARGIN * least) return "unsized";
  return { marks, tokS: Math.min(Math.max(tokS, least), most), doubt: doubt + Math.max(0, most / least - 1) };
}

/** Whether the server's time to read the prompt is needed, to tell it from time in which tokens were held back. */
export function needsOneTokenTime(row: DecodeRow): boolean {
  const span = spanOf(row);
  if (typeof span === "string" || clockRate(row) !== null) return false;
  return hasGuessedChunks(row) || wasHeld({ ...row, one_token_ms: 0 }, span);
}

/** Whether there are more tokens than chunks, and nothing says where the others are. */
export function hasGuessedChunks({ chunk_tokens, completion_tokens, chunk_ms }: DecodeRow): boolean {
  return chunk_tokens === null && (completion_tokens ?? 0) > chunk_ms.length + WITHHELD_TOKENS;
}

interface Span {
  readonly marks: readonly Mark[];
  readonly first: Mark;
  /** What came after the first mark. The tokens before it were made at times that nothing shows. */
  readonly tokens: number;
  readonly ms: number;
  readonly tokS: number;
}

function spanOf({ streamed, chunk_ms: times, chunk_tokens, completion_tokens: total }: DecodeRow): Span | Untimed {
  if (!total) return "uncounted";
  if (!streamed) return "unstreamed";
  const sizes = chunk_tokens ?? times.map(() => total / times.length);
  if (Math.abs(sum(sizes) - total) > WITHHELD_TOKENS) return "hidden";
  const marks = marksOf(times, sizes);
  const [first, last] = [marks[0], marks.at(-1)];
  if (first === undefined || last === undefined || marks.length < Math.min(LEAST.marks, Math.max(2, total)))
    return "bursts";
  const [tokens, ms] = [last.tokens - first.tokens, last.atMs - first.atMs];
  return tokens < Math.min(LEAST.tokens, total / 2)
    ? "bursts"
    : { marks, first, tokens, ms, tokS: (1000 * tokens) / ms };
}

/** Chunks that follow each other far faster than tokens are made had been waiting, so only the last one marks a time. */
function marksOf(times: readonly number[], sizes: readonly number[]): Mark[] {
  const gaps = times.slice(1).map((atMs, at) => atMs - (times[at] ?? 0));
  // Without the longest gap, so that one stall does not make a burst of all the rest.
  const longest = gaps.reduce((most, gap) => Math.max(most, gap), 0);
  const instantMs = (sum(gaps) - longest) / sum(sizes) / 2;
  let tokens = 0;
  return times.flatMap((atMs, at) => {
    tokens += sizes[at] ?? 0;
    return (gaps[at] ?? Number.POSITIVE_INFINITY) > Math.max(0, instantMs) ? { atMs, tokens, chunks: at + 1 } : [];
  });
}

const clockSchema = z.object({ predicted_n: z.number().positive(), predicted_ms: z.number().positive() });

/** The rate by the server's own clock, which llama-server and NInfer report. */
function clockRate({ reported }: DecodeRow): number | null {
  const clock = clockSchema.safeParse(reported.timings).data;
  return clock === undefined ? null : (1000 * clock.predicted_n) / clock.predicted_ms;
}

/** A reader that woke a moment late sees a brief answer too fast. It is slowed to the server's own rate. */
function unhurried(span: Span, clockTokS: number): Span {
  const { marks, first, tokens, tokS } = span;
  const ms = (1000 * tokens) / clockTokS;
  if (tokS <= CLOCK_MARGIN * clockTokS || ms - span.ms > WAIT_SLACK.ms) return span;
  const stretched = marks.map((mark) => ({ ...mark, atMs: first.atMs + ((mark.atMs - first.atMs) * ms) / span.ms }));
  return { ...span, marks: stretched, ms, tokS: clockTokS };
}

/** Whether the first tokens came later than reading the prompt and making them explains. */
function wasHeld({ one_token_ms, prompt_tokens, chunk_ms }: DecodeRow, { marks, first, ms, tokS }: Span): boolean {
  const tokenMs = 1000 / tokS;
  // Unmeasured, reading a token is taken to cost no more than making one.
  const prefillMs = one_token_ms ?? (prompt_tokens ?? 0) * tokenMs;
  const isBuffered = marks.length < chunk_ms.length / 2;
  const slackMs = Math.max(WAIT_SLACK.ms, WAIT_SLACK.ofSpan * ms, isBuffered ? 0 : WAIT_SLACK.ofPrefill * prefillMs);
  return first.atMs - prefillMs - (first.tokens - 1) * tokenMs > slackMs;
}

/** Where chunks have no sizes, the tokens beyond one a chunk may all lie inside the span, or all outside. */
function boundsOf(row: DecodeRow, { first, ms }: Span): { least: number; most: number } {
  const [total, chunks] = [row.completion_tokens ?? 0, row.chunk_ms.length];
  const share = Math.min(1, total / chunks);
  const decodeMs = row.total_ms - Math.min(row.one_token_ms ?? 0, first.atMs);
  const proved = [(1000 * share * (chunks - first.chunks)) / ms, (1000 * (total - 1)) / decodeMs, clockRate(row) ?? 0];
  return { least: Math.max(...proved), most: (1000 * (total - Math.max(1, share * first.chunks))) / ms };
}
