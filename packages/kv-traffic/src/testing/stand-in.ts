import { once } from "node:events";
import { appendFileSync, writeFileSync } from "node:fs";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { text as readBody } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { scratchDir } from "#testing/scratch";
import { DIALECTS, type Dialect, type Served } from "./dialects.js";

export interface StandInOptions {
  dialect: keyof typeof DIALECTS;
  hostTier?: boolean;
  /** Whether replies carry the count of cached tokens. */
  reportsCached?: boolean;
  /** Caches a prompt only if it has a boundary marker, as NInfer does when its catalogue is full. */
  needsBoundary?: boolean;
  /** Renders a conversation of several turns with another opening. */
  rewritesHistory?: boolean;
  /** Answers a restored request wrongly. */
  damagesRestores?: boolean;
  /** Called before each reply, with its number from 1. A string returned fails the request. */
  onRequest?(number: number, standIn: StandIn): unknown;
}

export interface ChatRequest {
  messages: { role: string; content: string | { text: string }[]; reasoning?: string; reasoning_content?: string }[];
  seed?: number;
  [field: string]: unknown;
}

export interface StandIn {
  url: string;
  logPath: string;
  requests: ChatRequest[];
  authorizations: (string | undefined)[];
  /** Serves somebody else. */
  intrude(): void;
  restart(): void;
}

export const POOL_TOKENS = 8000;

/** A server with a two-tier prefix cache and one token a word, which speaks for engines that need a GPU. */
export async function startStandIn(options: StandInOptions): Promise<StandIn> {
  const { hostTier = true, reportsCached = true } = options;
  const dialect: Dialect = DIALECTS[options.dialect];
  const vocabulary = new Map<string, number>();
  let cache: { ids: number[]; onDevice: boolean }[] = [];
  let history: Served[] = [];
  let instance = 1;

  const tokenize = ({ messages }: ChatRequest): number[] => {
    const turns = messages.map(({ role, content, reasoning, reasoning_content }) => {
      const said = typeof content === "string" ? content : content.map(({ text }) => text).join("");
      return `${role} ${reasoning ?? reasoning_content ?? ""} ${said} end`;
    });
    const opening = options.rewritesHistory && messages.length > 1 ? "again" : "begin";
    return `${opening} ${turns.join(" ")} assistant`.split(/\s+/).map((word) => {
      if (!vocabulary.has(word)) vocabulary.set(word, vocabulary.size);
      return vocabulary.get(word) as number;
    });
  };
  const log = (records: (object | string)[] = []): void =>
    appendFileSync(
      standIn.logPath,
      records.map((record) => `${typeof record === "string" ? record : JSON.stringify(record)}\n`).join(""),
    );

  const serve = (request: ChatRequest): Served => {
    const ids = tokenize(request);
    const shared = (entry: { ids: number[] }): number =>
      ids.findIndex((id, at) => id !== entry.ids[at] || at === ids.length - 1);
    const [best] = cache.toSorted((a, b) => shared(b) - shared(a) || Number(b.onDevice) - Number(a.onDevice));
    const cached = best !== undefined && shared(best) >= 16 ? shared(best) : 0;
    const captured =
      !options.needsBoundary || JSON.stringify(request).includes('"prompt_cache_breakpoint":{"mode":"explicit"}');
    const fromHost = cached > 0 && !best?.onDevice;
    cache.unshift({ ids: captured ? ids : ids.map(() => -1), onDevice: true });
    let used = 0;
    for (const entry of cache) {
      used += entry.ids.length;
      entry.onDevice &&= used <= POOL_TOKENS;
    }
    cache = cache.filter(({ onDevice }) => onDevice || hostTier);
    const served = {
      instance,
      number: history.length + 1,
      seed: request.seed,
      prompt: ids.length,
      cached: fromHost && dialect.dropsRestores ? 0 : cached,
      fromHost,
      captured,
    };
    history.push(served);
    log(dialect.logOf?.(served));
    return served;
  };

  const answer = (request: ChatRequest, response: ServerResponse): void => {
    standIn.requests.push(request);
    const failure = options.onRequest?.(standIn.requests.length, standIn);
    if (typeof failure === "string")
      return void response.writeHead(503).end(JSON.stringify({ error: { message: failure } }));
    const served = serve(request);
    const nonce = /code is (\d+)/.exec(JSON.stringify(request.messages.at(-1)))?.[1];
    const content = served.fromHost && options.damagesRestores ? "garbled" : nonce;
    const details =
      reportsCached && (served.cached > 0 || dialect.reportsZero) ? { cached_tokens: served.cached } : null;
    const events = [
      { choices: [{ delta: { [dialect.reasoningField]: "private thought" } }] },
      { choices: [{ delta: { content }, finish_reason: "stop" }] },
      { choices: [], usage: { prompt_tokens: served.prompt, completion_tokens: 3, prompt_tokens_details: details } },
      { choices: [], ...(request.return_cached_tokens_details ? dialect.tiersOf?.(served) : {}) },
    ];
    const id = `reply-${instance}-${served.number}`;
    response.end(`${events.map((event) => `data: ${JSON.stringify({ id, ...event })}\n\n`).join("")}data: [DONE]\n\n`);
  };

  const server = createServer(async (incoming, response) => {
    standIn.authorizations.push(incoming.headers.authorization);
    const request: ChatRequest = JSON.parse((await readBody(incoming)) || "{}");
    const json = (value: object): void => void response.end(JSON.stringify(value));
    if (incoming.url === "/v1/chat/completions") answer(request, response);
    else if (incoming.url === "/v1/models")
      json({ data: [{ id: "stand-in", owned_by: dialect.owner, max_model_len: 4000 }] });
    else if (incoming.url === "/metrics" && dialect.metricsOf)
      response.end(dialect.metricsOf(history, hostTier, POOL_TOKENS));
    else if (incoming.url === dialect.tokenRoute) {
      const tokens = tokenize(request);
      json(incoming.url === "/tokenize" ? { tokens, count: tokens.length } : { input_tokens: tokens.length });
    } else response.writeHead(404).end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());

  const announce = (): void => log(dialect.startOf?.(instance, hostTier, POOL_TOKENS));
  const standIn: StandIn = {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    logPath: join(scratchDir(), "requests.jsonl"),
    requests: [],
    authorizations: [],
    intrude: () => void serve({ messages: [{ role: "user", content: "somebody else" }] }),
    restart() {
      [cache, history, instance] = [[], [], instance + 1];
      announce();
    },
  };
  writeFileSync(standIn.logPath, "");
  announce();
  return standIn;
}
