import { setMaxListeners } from "node:events";
import { type ClientRequest, type IncomingMessage, request as plainRequest } from "node:http";
import { request as secureRequest } from "node:https";
import type { OnReadOpts } from "node:net";
import { errorCodeOf } from "@lanegate/host";
import manifest from "../../package.json" with { type: "json" };
import { EndpointError } from "../errors.js";
import type { Moment } from "./completion.js";

interface Exchange {
  readonly url: string;
  readonly key: string | null;
  /** Sent as JSON with POST. Without it the request is a GET. */
  readonly body?: object | undefined;
  /** The longest wait for the reply, or for its reader's next progress. */
  readonly timeoutMs: number;
  readonly signal?: AbortSignal | undefined;
}

/** Takes a reply's body as it arrives. Times count from just before the request was sent. */
export interface BodyReader<Result> {
  /** Returns true once nothing more is needed. */
  read(text: string, atMs: number): boolean;
  end(atMs: number): Result;
  /** Grows with each part of an answer. Keep-alive comments and empty events are no progress. */
  progress?(): number;
}

// A server that has said it is done gets this long to close, so that it does not log a lost client.
const LINGER_MS = 1000;
// Some plain servers neither answer a TLS greeting nor close.
const HANDSHAKE_MS = 10_000;
// A longer timer fires at once.
const MAX_TIMER_MS = 2 ** 31 - 1;
// Each read has become text before the next one, so all connections can share it.
const READ_BUFFER = Buffer.allocUnsafe(64 * 1024);
const NO_TLS = "the TLS handshake failed; if the server has no TLS, try http://";

/**
 * One request on a connection of its own, never repeated. It uses `node:http` because `fetch` gives up after 300 s
 * of silence, and no kept-alive connection because one that has gone stale fails a request that may not be retried.
 */
export function exchange<Result>(
  { url, key, body, timeoutMs, signal }: Exchange,
  readerFor: (response: IncomingMessage, connected: Moment) => BodyReader<Result>,
): Promise<Result> {
  signal?.throwIfAborted();
  // Node warns of a leak once eleven requests share a signal.
  if (signal) setMaxListeners(0, signal);
  const payload = body === undefined ? undefined : Buffer.from(JSON.stringify(body));
  const headers = {
    "user-agent": `lanegate/${manifest.version}`,
    ...(key !== null && { authorization: `Bearer ${key}` }),
    ...(payload !== undefined && { "content-type": "application/json", "content-length": payload.length }),
  };
  const send = url.startsWith("https:") ? secureRequest : plainRequest;

  return new Promise((resolve, reject) => {
    const sentAt = performance.now();
    // Reads go straight to the HTTP parser, past the socket's own buffering, which costs CPU time at every token.
    const onread: OnReadOpts = {
      buffer: READ_BUFFER,
      callback: (bytes) => request.socket?.emit("data", READ_BUFFER.subarray(0, bytes)) ?? false,
    };
    const options = { method: payload ? "POST" : "GET", headers, agent: false, onread };
    const request = send(url, options);
    const stalled = `${url} was silent for ${timeoutMs / 1000} s, or sent nothing of its answer`;
    const stall = setTimeout(
      () => fail(new EndpointError("timed_out", stalled)),
      Math.min(timeoutMs || MAX_TIMER_MS, MAX_TIMER_MS),
    );
    let [connectedMs, arrivedMs] = [0, 0];
    let reader: BodyReader<Result> | undefined;
    let linger: NodeJS.Timeout | undefined;
    let settled = false;

    const settle = (outcome: () => Result): void => {
      if (settled) return;
      settled = true;
      clearTimeout(linger);
      clearTimeout(stall);
      signal?.removeEventListener("abort", abort);
      request.destroy();
      try {
        resolve(outcome());
      } catch (error) {
        reject(error);
      }
    };
    const fail = (error: unknown): void =>
      settle(() => {
        throw error;
      });
    const abort = (): void => fail(signal?.reason);
    const finish = (): void => settle(() => (reader as BodyReader<Result>).end(arrivedMs));
    const broken = (cause: unknown): void =>
      linger ? finish() : fail(connectionError(url, reader !== undefined, cause));

    signal?.addEventListener("abort", abort);
    // Ahead of the HTTP parser, so that events which came in one read share one time.
    request.once("socket", (socket) =>
      socket
        .prependListener("data", () => {
          arrivedMs = performance.now() - sentAt;
        })
        .prependOnceListener("connect", () => {
          connectedMs = performance.now() - sentAt;
        }),
    );
    if (send === secureRequest) {
      onStalledHandshake(request, () => fail(new EndpointError("unreachable", `no answer from ${url}: ${NO_TLS}`)));
    }
    request.on("error", broken);
    request.once("response", (response) => {
      const current = readerFor(response, { atMs: connectedMs, clockMs: sentAt + connectedMs });
      reader = current;
      response.setEncoding("utf8").on("error", broken).once("end", finish);
      response.on("data", (text: string) => {
        if (linger !== undefined || settled) return;
        try {
          const before = current.progress?.();
          if (current.read(text, arrivedMs)) {
            clearTimeout(stall);
            linger = setTimeout(finish, LINGER_MS);
          } else if (current.progress?.() !== before) stall.refresh();
        } catch (error) {
          fail(error);
        }
      });
    });
    request.end(payload);
  });
}

function onStalledHandshake(request: ClientRequest, stalled: () => void): void {
  request.once("socket", (socket) =>
    socket.once("connect", () => {
      const timer = setTimeout(stalled, HANDSHAKE_MS);
      for (const event of ["secureConnect", "close"]) socket.once(event, () => clearTimeout(timer));
    }),
  );
}

function connectionError(url: string, answering: boolean, cause: unknown): EndpointError {
  const code = errorCodeOf(cause) ?? String(cause);
  if (answering) return new EndpointError("stream_cut_short", `the reply of ${url} was cut short (${code})`, { cause });
  const why =
    { ECONNREFUSED: "nothing listens there", ECONNRESET: "it closed the connection", EPROTO: NO_TLS }[code] ?? code;
  return new EndpointError("unreachable", `no answer from ${url}: ${why}`, { cause });
}

export const MAX_REPLY_CHARACTERS = 64 * 1024 * 1024;

/** Collects a whole body. */
export function wholeBody<Result>(url: string, end: (text: string, atMs: number) => Result): BodyReader<Result> {
  let body = "";
  return {
    read(text) {
      body += text;
      if (body.length > MAX_REPLY_CHARACTERS)
        throw new EndpointError("bad_reply", `the reply of ${url} exceeds 64 MiB`);
      return false;
    },
    end: (atMs) => end(body, atMs),
  };
}
