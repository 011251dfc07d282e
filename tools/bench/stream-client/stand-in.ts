import { once } from "node:events";
import { createServer, type Server, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { z } from "zod";

const requestSchema = z.object({
  messages: z.unknown(),
  max_tokens: z.int().optional(),
  max_completion_tokens: z.int().optional(),
});
const HEAD = { id: "chatcmpl-bench", object: "chat.completion.chunk", created: 1, model: "stand-in" };
const event = (fields: object): string => `data: ${JSON.stringify({ ...HEAD, ...fields })}\n\n`;
const TOKEN = event({ choices: [{ index: 0, delta: { content: " word" }, finish_reason: null }] });

export interface StandIn {
  readonly port: number;
  readonly server: Server;
  chunksSent(): number;
  /** When each finished stream was asked for, and when its first and last tokens were written. */
  readonly streams: { askedMs: number; firstMs: number; lastMs: number; tokens: number }[];
}

/** Streams one token every `tokenMs` to each request, each in a write of its own, as a fast server does. */
export async function startStandIn(tokenMs = 1): Promise<StandIn> {
  let chunks = 0;
  const streams: StandIn["streams"] = [];
  const stream = (response: ServerResponse, tokens: number, promptTokens: number): void => {
    let [sent, firstMs] = [0, 0];
    const askedMs = performance.now();
    response.writeHead(200, { "content-type": "text/event-stream" });
    const timer = setInterval(() => {
      response.write(TOKEN);
      chunks++;
      firstMs ||= performance.now();
      if (++sent < tokens) return;
      clearInterval(timer);
      streams.push({ askedMs, firstMs, lastMs: performance.now(), tokens });
      response.write(event({ choices: [{ index: 0, delta: {}, finish_reason: "length" }] }));
      const usage = { prompt_tokens: promptTokens, completion_tokens: tokens, total_tokens: tokens + promptTokens };
      response.end(`${event({ choices: [], usage })}data: [DONE]\n\n`);
    }, tokenMs);
  };
  const server = createServer({ noDelay: true }, async (request, response) => {
    if (request.method !== "POST") return void response.writeHead(404).end();
    const { messages, max_tokens, max_completion_tokens } = requestSchema.parse(await json(request));
    stream(response, max_tokens ?? max_completion_tokens ?? 1, Math.ceil(JSON.stringify(messages).length / 4));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return { port: (server.address() as AddressInfo).port, server, streams, chunksSent: () => chunks };
}
