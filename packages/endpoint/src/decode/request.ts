import type { JsonValue } from "@lanegate/core";
import type { DecodeRow, DecodeWorkload, ServerFacts } from "@lanegate/schema";
import type { EndpointClient, RequestOptions } from "../client/client.js";
import type { Completion } from "../client/completion.js";
import type { ServerEngine } from "../engines/engine.js";
import { generic } from "../engines/generic.js";

/** A server under measurement. */
export interface Target {
  readonly client: EndpointClient;
  readonly engine: ServerEngine;
  readonly server: ServerFacts;
  readonly metricsPath: string;
  readonly options: RequestOptions;
  /** Send what the official client sends, on its route, rather than what gives token ids. */
  readonly official: boolean;
}

type Body = Record<string, JsonValue>;

function bodyFor(
  { engine, server, official }: Target,
  prompt: string,
  workload: Omit<DecodeWorkload, "prompts">,
): Body {
  const body: Body = {
    model: server.model,
    messages: [{ role: "user", content: prompt }],
    max_tokens: workload.max_tokens,
    temperature: 0,
    ...(official ? {} : engine.chatFields),
    ...engine.countFields,
    ...engine.coldFields(),
    ...workload.request,
  };
  return Object.fromEntries(Object.entries(body).filter(([, value]) => value !== null));
}

/** One greedy request. It is never repeated. */
export async function ask(
  target: Target,
  prompt: string,
  workload: Omit<DecodeWorkload, "prompts">,
): Promise<Completion> {
  const body = bodyFor(target, prompt, workload);
  const { client, engine, server, options, official } = target;
  const forIds = official ? null : await engine.chatForIds?.({ client, model: server.model, options }, body);
  return forIds ?? client.chat(body, options);
}

export function rowOf(promptId: string, completion: Completion, engine: ServerEngine = generic): DecodeRow {
  const { chunks, fields } = completion;
  const sizes = chunks.flatMap(({ tokens }) => tokens ?? []);
  // A total that never moves after the first chunk is the final one, repeated.
  const isSized = sizes.length === chunks.length && (sizes.length === 1 || sizes.slice(1).some((size) => size > 0));
  return {
    prompt_id: promptId,
    text: completion.reasoning + completion.text,
    token_ids: completion.tokenIds,
    prompt_tokens: completion.promptTokens,
    completion_tokens: completion.completionTokens ?? completion.tokenIds?.length ?? null,
    cached_tokens: completion.cachedTokens,
    finish_reason: completion.finishReason,
    streamed: completion.streamed,
    chunk_ms: chunks.map(({ atMs }) => toMicrosecond(atMs)),
    chunk_tokens: isSized ? sizes : null,
    first_text_ms: toMicrosecond(completion.ttftMs),
    last_text_ms: toMicrosecond(chunks.findLast(({ hasText }) => hasText)?.atMs ?? null),
    total_ms: toMicrosecond(completion.totalMs),
    draft: null,
    reported: Object.fromEntries(Object.entries(fields).filter(([name]) => name === "usage" || name === "timings")),
    ...engine.readAnswer(completion),
  };
}

function toMicrosecond<Ms extends number | null>(ms: Ms): Ms {
  return (ms === null ? null : Math.round(ms * 1000) / 1000) as Ms;
}
