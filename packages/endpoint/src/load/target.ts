import type { EndpointClient, RequestOptions } from "../client/client.js";
import { openTarget } from "../decode/facts.js";
import { ask, type Target } from "../decode/request.js";
import type { ModelAddress, RenderedPrompt } from "../engines/engine.js";
import { EndpointError } from "../errors.js";
import { seededText } from "./text.js";

/** A server that is ready to be measured. */
export interface LoadTarget extends Target {
  readonly at: ModelAddress;
  readonly slots: number | null;
  /** The user's fields, added to each chat. */
  readonly extraBody: Fields;
  /** The tokens of a chat with this one message, template included. */
  count(message: string): Promise<number>;
}

type Fields = Parameters<typeof ask>[2]["request"];

export interface TargetOptions extends RequestOptions {
  readonly model?: string | undefined;
  readonly extraBody?: Fields | undefined;
}

/** Finds out what a server is, and has it load its model. */
export async function openLoadTarget(client: EndpointClient, given: TargetOptions = {}): Promise<LoadTarget> {
  const { model, extraBody = {}, ...options } = given;
  const opened = await openTarget(client, model, options);
  const at = { client, model: opened.server.model, options };
  const target = { ...opened, at, slots: (await opened.engine.describe(at)).slots, extraBody };
  const hasTokenizer = Boolean((await render(target, "Hello"))?.count);
  return { ...target, count: hasTokenizer ? (message) => exactCount(target, message) : await estimator(target) };
}

type Uncounted = Omit<LoadTarget, "count">;

export function render({ engine, at, extraBody }: Uncounted, message: string): Promise<RenderedPrompt | null> {
  const { chat_template_kwargs } = { ...engine.chatFields, ...extraBody };
  return engine.tokenize(at, { messages: [{ role: "user", content: message }], chat_template_kwargs });
}

async function exactCount(target: Uncounted, message: string): Promise<number> {
  const count = (await render(target, message))?.count;
  if (count) return count;
  throw new EndpointError("bad_reply", `${target.client.url} would not count a prompt; it may exceed the context`);
}

const PROBE_CHARACTERS = [60, 900] as const;

/** With no tokenizer route, the `usage` of two small requests gives a line from characters to tokens. */
async function estimator(target: Uncounted): Promise<LoadTarget["count"]> {
  const probe = async (characters: number): Promise<{ length: number; tokens: number }> => {
    const text = seededText(0, "probe", characters);
    const { promptTokens } = await ask(target, text, { max_tokens: 1, request: target.extraBody });
    if (promptTokens) return { length: text.length, tokens: promptTokens };
    throw new EndpointError("bad_reply", `${target.client.url} has no tokenizer route, and gives no \`usage\``);
  };
  const [small, large] = [await probe(PROBE_CHARACTERS[0]), await probe(PROBE_CHARACTERS[1])];
  const slope = (large.tokens - small.tokens) / (large.length - small.length);
  if (slope <= 0)
    throw new EndpointError("bad_reply", `the \`usage\` of ${target.client.url} does not grow with the prompt`);
  return async (message) => Math.max(1, Math.round(small.tokens + slope * (message.length - small.length)));
}
