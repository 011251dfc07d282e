import { seededText } from "@lanegate/endpoint";
import type { KvPlan, KvSettings } from "@lanegate/schema";
import { type Message, textOf } from "../engines/engine.js";
import { KvError } from "../errors.js";
import type { Target } from "../target.js";
import { documentPrompt, type Prompt } from "./conversation.js";
import { chatBody, type Send } from "./sender.js";
import { answerNonce, documentNonce } from "./text.js";

const USUAL_CHARACTERS_PER_TOKEN = 4;
const PROBE_CHARACTERS = [100, 1000] as const;
const MAX_TRIES = 8;
// Counts from probes are a line through two points, so stay a little under what they promise.
const PROBE_MARGIN = 1.03;

/** Counts prompts in the server's own tokens. */
export interface Sizer {
  readonly method: KvPlan["sized_by"];
  count(messages: readonly Message[]): Promise<number>;
}

export interface SizedDocument {
  readonly document: string;
  readonly prompt: Prompt;
  readonly tokens: number;
}

/** Uses the server's tokenizer, or else the usage of two small requests. With no `send`, it can only guess. */
export async function createSizer(target: Target, settings: KvSettings, send: Send | null): Promise<Sizer> {
  const tokenize = async (messages: readonly Message[]): Promise<number | undefined> =>
    (await target.engine.tokenize(target, chatBody(target, settings, messages)))?.count ?? undefined;
  if ((await tokenize(probe(0).messages)) !== undefined) {
    const count: Sizer["count"] = async (messages) => {
      const tokens = await tokenize(messages);
      if (tokens === undefined) throw new KvError("no_token_counts", "the server stopped counting tokens");
      return tokens;
    };
    return { method: "tokenizer", count };
  }
  if (send === null) {
    return {
      method: "estimate",
      count: async (messages) => Math.ceil(lengthOf(messages) / USUAL_CHARACTERS_PER_TOKEN),
    };
  }
  const small = await measure(send, PROBE_CHARACTERS[0]);
  const large = await measure(send, PROBE_CHARACTERS[1]);
  const slope = (PROBE_MARGIN * (large.tokens - small.tokens)) / (large.length - small.length);
  if (slope <= 0) throw new KvError("no_token_counts", "the server's `usage` does not grow with the prompt");
  return {
    method: "usage",
    count: async (messages) => Math.max(1, Math.ceil(small.tokens + slope * (lengthOf(messages) - small.length))),
  };
}

function probe(characters: number): Prompt {
  return documentPrompt(`${documentNonce()}\n${seededText(0, "probe", characters)}`, answerNonce());
}

async function measure(send: Send, characters: number): Promise<{ length: number; tokens: number }> {
  const prompt = probe(characters);
  const length = lengthOf(prompt.messages);
  const { receipt } = await send({ id: "probe", prompt, promptTokens: length, maxOutputTokens: 1 });
  if (receipt.prompt_tokens !== null) return { length, tokens: receipt.prompt_tokens };
  const why = receipt.error ?? "it has no tokenizer route, and its replies carry no `usage`";
  throw new KvError("no_token_counts", `cannot size prompts for this server: ${why}`);
}

function lengthOf(messages: readonly Message[]): number {
  const texts = messages.flatMap((message) => [textOf(message), message.reasoning ?? message.reasoning_content ?? ""]);
  return texts.join("").length;
}

/** A fresh document whose whole prompt comes just under `tokens`, or the empty one if even that is longer. */
export async function fitDocument(
  sizer: Sizer,
  { seed, name, tokens }: { seed: number; name: string; tokens: number },
  layout?: Pick<KvPlan, "shape" | "boundary">,
): Promise<SizedDocument> {
  const [opening, nonce] = [documentNonce(), answerNonce()];
  const sized = async (characters: number): Promise<SizedDocument> => {
    const document = `${opening}\n${seededText(seed, name, characters)}`;
    const prompt = documentPrompt(document, nonce, layout);
    return { document, prompt, tokens: await sizer.count(prompt.messages) };
  };
  const empty = await sized(0);
  const slack = Math.max(12, tokens / 500);
  let best = empty;
  // One character a token never overshoots, and some servers refuse to count what is longer than their context.
  let characters = tokens - empty.tokens;
  for (let tries = 0; tries < MAX_TRIES && best.tokens < tokens - slack; tries++) {
    const tried = await sized(Math.floor(characters));
    if (tried.tokens <= tokens && tried.tokens > best.tokens) best = tried;
    characters *= Math.min(8, (tokens - slack / 2 - empty.tokens) / Math.max(1, tried.tokens - empty.tokens));
  }
  return best;
}
