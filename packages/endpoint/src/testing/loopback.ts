import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";

interface Seen {
  readonly path: string;
  readonly headers: IncomingMessage["headers"];
  readonly body: Record<string, unknown>;
}

/** A server for one test. It keeps the requests that it saw. */
export async function loopback(answer: (response: ServerResponse, seen: Seen) => unknown) {
  const requests: Seen[] = [];
  const server = createServer(async (request, response) => {
    const seen = { path: request.url ?? "", headers: request.headers, body: JSON.parse((await text(request)) || "{}") };
    requests.push(seen);
    await answer(response, seen);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, requests };
}

export const event = (value: object): string => `data: ${JSON.stringify(value)}\n\n`;
export const delta = (fields: object, choice: object = {}): string =>
  event({ choices: [{ delta: fields, ...choice }] });
export const FINISH = delta({}, { finish_reason: "stop" });
export const DONE = "data: [DONE]\n\n";
