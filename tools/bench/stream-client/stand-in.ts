import { once } from "node:events";
import { createServer, type Server, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { z } from "zod";

const requestSchema = z.object({ max_tokens: z.int().optional(), max_completion_tokens: z.int().optional() });
const HEAD = { id: "chatcmpl-bench", object: "chat.completion.chunk", created: 1, model: "stand-in" };
const event = (fields: object): string => `data: ${JSON.stringify({ ...HEAD, ...fields })}\n\n`;
const TOKEN = event({ choices: [{ index: 0, delta: { content: " word" }, finish_reason: null }] });

export interface StandIn {
  readonly port: number;
  readonly server: Server;
  chunksSent(): number;
}

/** Streams one token a millisecond to each request, each in a write of its own, as a fast server does. */
export async function startStandIn(): Promise<StandIn> {
  let chunks = 0;
  const stream = (response: ServerResponse, tokens: number): void => {
    let sent = 0;
    response.writeHead(200, { "content-type": "text/event-stream" });
    const timer = setInterval(() => {
      response.write(TOKEN);
      chunks++;
      if (++sent < tokens) return;
      clearInterval(timer);
      response.write(event({ choices: [{ index: 0, delta: {}, finish_reason: "length" }] }));
      const usage = { prompt_tokens: 8, completion_tokens: tokens, total_tokens: tokens + 8 };
      response.end(`${event({ choices: [], usage })}data: [DONE]\n\n`);
    }, 1);
  };
  const server = createServer({ noDelay: true }, async (request, response) => {
    if (request.method !== "POST") return void response.writeHead(404).end();
    const { max_tokens, max_completion_tokens } = requestSchema.parse(await json(request));
    stream(response, max_tokens ?? max_completion_tokens ?? 1);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return { port: (server.address() as AddressInfo).port, server, chunksSent: () => chunks };
}
