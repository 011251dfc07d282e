import type { JsonValue } from "@lanegate/core";
import { type TokenCounts, tokenCounts } from "./usage.js";

/** An event that carried output. */
export interface Chunk {
  /** Milliseconds from just before the request was sent. */
  readonly atMs: number;
  /** How many tokens it held, if the server gives ids or running totals. */
  readonly tokens: number | null;
  /** False for tokens with no text, such as the end of the sequence. */
  readonly hasText: boolean;
}

export interface Moment {
  /** Milliseconds from just before the request was sent. */
  readonly atMs: number;
  /** The same moment by `performance.now()`. */
  readonly clockMs: number;
}

export interface Completion extends TokenCounts {
  readonly text: string;
  readonly reasoning: string;
  /** The field that reasoning came in, and in which history should send it back. */
  readonly reasoningField: "reasoning" | "reasoning_content" | null;
  readonly finishReason: string | null;
  readonly tokenIds: number[] | null;
  /** The entries of `logprobs.content`, one for each token, if they were asked for. */
  readonly logprobs: JsonValue[];
  readonly chunks: Chunk[];
  /** The last non-null value of each top-level field but `choices`: `id`, `usage`, `timings`, `sglext` and so on. */
  readonly fields: Record<string, JsonValue>;
  /** False if the server ignored `stream` and sent one JSON document. */
  readonly streamed: boolean;
  /** Arrival of the first reasoning or text. */
  readonly ttftMs: number | null;
  /** Arrival of the first text that is not reasoning. */
  readonly firstTextMs: number | null;
  readonly totalMs: number;
  /** When the connection was made, and the request could leave. */
  readonly connected?: Moment | undefined;
}

/** The same answer, with its times counted from when the request could leave. */
export function sinceConnected({ connected, ...answer }: Completion): Completion {
  const connectedMs = connected?.atMs ?? 0;
  return {
    ...answer,
    chunks: answer.chunks.map((chunk) => ({ ...chunk, atMs: chunk.atMs - connectedMs })),
    ttftMs: answer.ttftMs && answer.ttftMs - connectedMs,
    firstTextMs: answer.firstTextMs && answer.firstTextMs - connectedMs,
    totalMs: answer.totalMs - connectedMs,
  };
}

export type JsonObject = Record<string, JsonValue>;

export function isObject(value: JsonValue | undefined): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

interface CompletionBuilder {
  add(event: JsonObject, atMs: number): void;
  isFinished(): boolean;
  /** How much has come: the tokens, as far as they can be told, and the characters. */
  received(): { tokens: number; characters: number };
  build(totalMs: number, streamed: boolean): Completion;
}

// A server that does not say how many tokens a chunk holds may send one character at a time.
const LEAST_TOKENS_IN_A_CHUNK = 1 / 4;

/** Folds events into one answer. It runs once a token, so it checks types by hand and leaves schemas to the end. */
export function completionBuilder(): CompletionBuilder {
  const fields: JsonObject = Object.create(null);
  const chunks: Chunk[] = [];
  const tokenIds: number[] = [];
  const logprobs: JsonValue[] = [];
  let text = "";
  let reasoning = "";
  let reasoningField: Completion["reasoningField"] = null;
  let finishReason: string | null = null;
  let ttftMs: number | null = null;
  let firstTextMs: number | null = null;
  let tokensSoFar = 0;
  let leastTokens = 0;

  const addText = (delta: JsonObject, atMs: number): boolean => {
    const visible = delta.content ?? delta.text;
    // Some builds send the same reasoning under both names.
    const field = delta.reasoning_content ? "reasoning_content" : "reasoning";
    const thought = delta[field];
    const [hasVisible, hasThought] = [isFilled(visible), isFilled(thought)];
    if (hasVisible) {
      text += visible;
      firstTextMs ??= atMs;
    }
    if (hasThought) {
      reasoning += thought;
      reasoningField = field;
    }
    if (hasVisible || hasThought) ttftMs ??= atMs;
    return hasVisible || hasThought;
  };

  return {
    add(event, atMs) {
      // SGLang spreads its extension over several events.
      if (isObject(event.sglext) && isObject(fields.sglext)) event.sglext = { ...fields.sglext, ...event.sglext };
      for (const name in event) if (name !== "choices" && event[name] !== null) fields[name] = event[name] as JsonValue;
      // llama-server's own route has no `choices`: the event is the choice.
      const choice = Array.isArray(event.choices) ? event.choices[0] : event;
      if (!isObject(choice) || (choice === event && !("stop" in event))) return;
      const delta = choice.delta ?? choice.message;
      const hasText = addText(isObject(delta) ? delta : choice, atMs);
      if (isFilled(choice.finish_reason)) finishReason = choice.finish_reason;
      else if (event.stop === true) finishReason = event.stop_type === "limit" ? "length" : "stop";

      if (isObject(choice.logprobs) && Array.isArray(choice.logprobs.content))
        logprobs.push(...choice.logprobs.content);
      const ids = appendIds(choice, tokenIds);
      if (!hasText && ids === 0) return;
      const total = runningTotal(event);
      const tokens = total && total >= tokensSoFar && tokensSoFar >= 0 ? total - tokensSoFar : ids || null;
      // Once a chunk's size is unknown, a later total says nothing about its own chunk.
      tokensSoFar = tokens === null || tokensSoFar < 0 ? -1 : tokensSoFar + tokens;
      leastTokens += tokens || LEAST_TOKENS_IN_A_CHUNK;
      chunks.push({ atMs, tokens, hasText });
    },
    isFinished: () => finishReason !== null,
    received: () => ({ tokens: leastTokens, characters: text.length + reasoning.length }),
    build: (totalMs, streamed) => ({
      ...tokenCounts(fields),
      text,
      reasoning,
      reasoningField,
      finishReason,
      tokenIds: tokenIds.length > 0 ? tokenIds : null,
      logprobs,
      chunks,
      fields: { ...fields },
      streamed,
      ttftMs,
      firstTextMs,
      totalMs,
    }),
  };
}

function isFilled(value: JsonValue | undefined): value is string {
  return typeof value === "string" && value !== "";
}

/** Ids come as `token_ids` (vLLM, SGLang), `tokens` (llama-server's own route) or inside `logprobs` (its chat route). */
function appendIds(choice: JsonObject, into: number[]): number {
  const listed = choice.token_ids ?? choice.tokens ?? (isObject(choice.logprobs) ? choice.logprobs.content : null);
  if (!Array.isArray(listed)) return 0;
  const before = into.length;
  for (const entry of listed) {
    const id = isObject(entry) ? entry.id : entry;
    if (typeof id === "number") into.push(id);
  }
  return into.length - before;
}

function runningTotal(event: JsonObject): number | null {
  const total = event.tokens_predicted ?? (isObject(event.usage) ? event.usage.completion_tokens : null);
  return Number.isInteger(total) ? (total as number) : null;
}
