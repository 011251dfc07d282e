import { randomInt } from "node:crypto";
import { canonicalJson, type JsonValue, messageOf } from "@lanegate/core";
import { type Completion, EndpointError } from "@lanegate/endpoint";
import { sha256 } from "@lanegate/host";
import type { KvReceipt, KvSettings } from "@lanegate/schema";
import type { ChatBody, Message } from "../engines/engine.js";
import type { Target } from "../target.js";
import type { Budget } from "./budget.js";
import type { Prompt } from "./conversation.js";

export interface Exchange {
  readonly prompt: Prompt;
  readonly receipt: KvReceipt;
  /** `null` if the request failed. */
  readonly reply: Completion | null;
}

export interface Order {
  readonly id: string;
  readonly prompt: Prompt;
  /** At least what the server will count. */
  readonly promptTokens: number;
  readonly maxOutputTokens: number;
}

/** Sends one request, once. Its failure is in the receipt; only a spent budget throws. */
export type Send = (order: Order) => Promise<Exchange>;

const RUNNERS_UP = { logprobs: true, top_logprobs: 4 };

export function chatBody({ engine, server }: Target, settings: KvSettings, messages: readonly Message[]): ChatBody {
  const [own, extra] = [engine.requestFields, settings.extra_body ?? {}];
  const switches = [own.chat_template_kwargs, extra.chat_template_kwargs].filter((value) => value !== undefined);
  const merged: Record<string, JsonValue> =
    switches.length > 0 ? { chat_template_kwargs: Object.assign({}, ...switches) } : {};
  const greedy = { temperature: 0, ...(settings.answers === "control" && engine.predict && RUNNERS_UP) };
  return { ...greedy, ...own, ...extra, ...merged, model: server.model, messages };
}

export function createSender(target: Target, settings: KvSettings, budget: Budget, signal?: AbortSignal): Send {
  const startedAt = performance.now();
  const nonces = new Set<string>();
  // Answers are greedy, so the seed only serves to find each request in NInfer's log.
  let nextSeed = randomInt(1, 2 ** 30);

  return async ({ id, prompt, promptTokens, maxOutputTokens }) => {
    const settle = budget.reserve(promptTokens + maxOutputTokens);
    nonces.add(prompt.nonce);
    const seed = nextSeed++;
    const body = { ...chatBody(target, settings, prompt.messages), max_tokens: maxOutputTokens, seed };
    const receipt = blankReceipt(id, seed, sha256(canonicalJson(prompt.messages)), performance.now() - startedAt);
    try {
      const reply = await target.client.chat(body, { ...target.options, signal });
      if (reply.promptTokens !== null) settle(reply.promptTokens + (reply.completionTokens ?? maxOutputTokens));
      const read = { ...readReply(reply, prompt.nonce, nonces), ...target.engine.readReply?.(reply) };
      return { prompt, reply, receipt: { ...receipt, ...read } };
    } catch (error) {
      if (!(error instanceof EndpointError) && !signal?.aborted) throw error;
      return { prompt, reply: null, receipt: { ...receipt, error: messageOf(error) } };
    }
  };
}

function blankReceipt(id: string, seed: number, promptSha256: string, sentAtMs: number): KvReceipt {
  return {
    id,
    seed,
    response_id: null,
    prompt_sha256: promptSha256,
    answer_sha256: null,
    nonce_matched: null,
    control_margin: null,
    finish_reason: null,
    error: null,
    prompt_tokens: null,
    completion_tokens: null,
    cached_tokens: null,
    from_host: null,
    host_tokens: null,
    host_bytes: null,
    cache_note: null,
    sent_at_ms: sentAtMs,
    ttft_ms: null,
    total_ms: null,
  };
}

function readReply(reply: Completion, nonce: string, allNonces: ReadonlySet<string>): Partial<KvReceipt> {
  const { text, reasoning, fields } = reply;
  // A server without a reasoning parser leaves the thoughts in the text.
  const answer = text.split("</think>").at(-1) ?? "";
  const repeated = new Set(answer.match(/\d+/g)?.filter((digits) => allNonces.has(digits)));
  return {
    response_id: typeof fields.id === "string" ? fields.id : null,
    answer_sha256: text + reasoning === "" ? null : sha256(JSON.stringify([reasoning, text])),
    nonce_matched: repeated.size === 1 && repeated.has(nonce),
    finish_reason: reply.finishReason,
    prompt_tokens: reply.promptTokens,
    completion_tokens: reply.completionTokens,
    cached_tokens: reply.cachedTokens,
    ttft_ms: reply.ttftMs,
    total_ms: reply.totalMs,
  };
}
