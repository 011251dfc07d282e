import { z } from "zod";
import { reported, reportedCount } from "../counts.js";
import { type Engine, textOf } from "./engine.js";

const tokenizedSchema = z.object({ count: reportedCount, tokens: reported(z.array(z.int())) });

/** `/tokenize` as vLLM and SGLang have it. llama-server answers this body with no tokens at all. */
export const tokenizeMessages: Engine["tokenize"] = async (client, body, signal) => {
  const { model, messages, chat_template_kwargs } = body;
  const reply = await client.post("/tokenize", { model, messages, chat_template_kwargs }, { signal });
  const parsed = reply.ok ? tokenizedSchema.safeParse(reply.json).data : undefined;
  const count = parsed?.count ?? parsed?.tokens?.length;
  return count ? { count, ids: parsed?.tokens ?? null } : null;
};

/** Anthropic's counting route, which gives no ids and takes plain text only. */
export const countMessages: Engine["tokenize"] = async (client, { model, messages }, signal) => {
  const plain = messages.map((message) => ({ role: message.role, content: textOf(message) }));
  const reply = await client.post("/v1/messages/count_tokens", { model, messages: plain }, { signal });
  const count = reply.ok ? z.object({ input_tokens: reportedCount }).safeParse(reply.json).data?.input_tokens : null;
  return count ? { count, ids: null } : null;
};
