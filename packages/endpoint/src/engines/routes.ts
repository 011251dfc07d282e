import { randomBytes } from "node:crypto";
import { z } from "zod";
import { statusError } from "../client/client.js";
import type { ChatPrompt, ModelAddress, PredictionRequest, RenderedPrompt } from "./engine.js";

/** A field that some builds lack, or give in another form. */
export function optional<Schema extends z.ZodType>(schema: Schema): z.ZodCatch<z.ZodNullable<Schema>> {
  return schema.nullable().catch(null);
}

/** Asks a route that a server may not have. With a body it posts, and names the model. */
export async function askRoute<Value>(
  { client, model, options }: ModelAddress,
  schema: z.ZodType<Value>,
  path: string,
  body?: object,
): Promise<Value | undefined> {
  const reply = await (body ? client.post(path, { model, ...body }, options) : client.get(path, options));
  return reply.ok ? schema.safeParse(reply.json).data : undefined;
}

/** The same for a route that runs the model, where a server's own failure must not pass for a missing feature. */
export async function runRoute<Value>(
  { client, model, options }: ModelAddress,
  schema: z.ZodType<Value>,
  path: string,
  body: object,
): Promise<Value | undefined> {
  const reply = await client.post(path, { model, ...body }, options);
  if (reply.status >= 500 && reply.status !== 501) throw statusError(client.url + path, reply);
  return reply.ok ? schema.safeParse(reply.json).data : undefined;
}

const LOAD_TIMEOUT_MS = 600_000;

/** For a route that may have to load the model first. */
export function whileLoading(at: ModelAddress): ModelAddress {
  return { ...at, options: { ...at.options, timeoutMs: at.options.timeoutMs ?? LOAD_TIMEOUT_MS } };
}

export function saltedCache(): { cache_salt: string } {
  return { cache_salt: randomBytes(12).toString("hex") };
}

/** The prompt and the answer so far as ids, if every part of them has one. */
export function idsOf({ prompt, forced }: PredictionRequest): number[] | null {
  const ids = forced.flatMap(({ id }) => id ?? []);
  return prompt.ids === null || ids.length < forced.length ? null : [...prompt.ids, ...ids];
}

export function textOf({ prompt, forced }: PredictionRequest): string | null {
  const parts = [prompt.text, ...forced.map(({ text }) => text)];
  return parts.includes(null) ? null : parts.join("");
}

export function plainMessages({ messages }: ChatPrompt): { role: string; content: string }[] {
  return messages.map(({ role, content }) => ({
    role,
    content: typeof content === "string" ? content : content.map(({ text }) => text).join(""),
  }));
}

const tokenizedSchema = z.object({ count: optional(z.int().positive()), tokens: optional(z.array(z.int())) });

/** `/tokenize` as vLLM and SGLang have it. llama-server answers this body with no tokens at all. */
export async function tokenizeMessages(at: ModelAddress, chat: ChatPrompt): Promise<RenderedPrompt | null> {
  const { messages, chat_template_kwargs } = chat;
  const reply = await askRoute(at, tokenizedSchema, "/tokenize", { messages, chat_template_kwargs });
  const count = reply?.count ?? reply?.tokens?.length;
  return count ? { count, ids: reply?.tokens ?? null, text: null } : null;
}

const countedSchema = z.object({ input_tokens: z.int().positive() });

/** Anthropic's counting route, which gives no ids and takes plain text only. */
export async function countMessages(at: ModelAddress, chat: ChatPrompt): Promise<RenderedPrompt | null> {
  const reply = await askRoute(at, countedSchema, "/v1/messages/count_tokens", { messages: plainMessages(chat) });
  return reply ? { count: reply.input_tokens, ids: null, text: null } : null;
}
