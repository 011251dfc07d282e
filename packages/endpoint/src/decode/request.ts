import { randomBytes } from "node:crypto";
import type { JsonValue } from "@lanegate/core";
import type { DecodeRow, DecodeWorkload, ServerFacts } from "@lanegate/schema";
import { z } from "zod";
import { type EndpointClient, type RequestOptions, statusError } from "../client/client.js";
import type { Completion } from "../client/completion.js";

/** A server under measurement. */
export interface Target {
  readonly client: EndpointClient;
  readonly server: ServerFacts;
  readonly options: RequestOptions;
  /** Send what the official client sends, on its route, rather than what gives token ids. */
  readonly official: boolean;
}

type Body = Record<string, JsonValue>;

/** Keeps a request from the cache without changing its tokens. */
function coldFields(engine: ServerFacts["engine"]): Body {
  if (engine === "llama.cpp") return { cache_prompt: false };
  return engine === "vllm" || engine === "sglang" ? { cache_salt: randomBytes(12).toString("hex") } : {};
}

function bodyFor({ server, official }: Target, prompt: string, workload: Omit<DecodeWorkload, "prompts">): Body {
  // SGLang refuses a streamed chat that asks for ids.
  const ids: Body = server.engine === "sglang" ? {} : { return_token_ids: true };
  const body: Body = {
    model: server.model,
    messages: [{ role: "user", content: prompt }],
    max_tokens: workload.max_tokens,
    temperature: 0,
    ...(official ? {} : { seed: 1, chat_template_kwargs: { enable_thinking: false }, ...ids }),
    ...coldFields(server.engine),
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
  const isNative = target.server.engine === "llama.cpp" && !target.official;
  return isNative ? askNatively(target, body) : target.client.chat(body, target.options);
}

const templatedSchema = z.object({ prompt: z.string() });

/** llama-server's chat route gives ids only with logprobs, which slow every token. Its own route gives them free. */
async function askNatively({ client, options }: Target, body: Body): Promise<Completion> {
  const reply = await client.post("/apply-template", body, options);
  if (reply.status === 404) return client.chat(body, options);
  const templated = templatedSchema.safeParse(reply.json).data;
  if (templated === undefined) throw statusError(`${client.url}/apply-template`, reply);
  const { messages: _messages, max_tokens, ...rest } = body;
  return client.stream(
    "/completion",
    { ...rest, ...templated, n_predict: max_tokens, return_tokens: true, stream: true },
    options,
  );
}

const draftSchema = z.object({ draft_n: z.int().positive(), draft_n_accepted: z.int().nonnegative() });

export function rowOf(promptId: string, completion: Completion): DecodeRow {
  const { chunks, fields } = completion;
  const draft = draftSchema.safeParse(fields.timings).data;
  const sizes = chunks.flatMap(({ tokens }) => tokens ?? []);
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
    chunk_tokens: sizes.length === chunks.length ? sizes : null,
    first_text_ms: toMicrosecond(completion.ttftMs),
    last_text_ms: toMicrosecond(chunks.findLast(({ hasText }) => hasText)?.atMs ?? null),
    total_ms: toMicrosecond(completion.totalMs),
    draft: draft === undefined ? null : { drafted: draft.draft_n, accepted: draft.draft_n_accepted },
    reported: Object.fromEntries(Object.entries(fields).filter(([name]) => name === "usage" || name === "timings")),
  };
}

function toMicrosecond<Ms extends number | null>(ms: Ms): Ms {
  return (ms === null ? null : Math.round(ms * 1000) / 1000) as Ms;
}
