import { setTimeout as sleep } from "node:timers/promises";
import { argument, messageOf, redactor, type WorkOptions } from "@lanegate/core";
import { errorCodeOf } from "@lanegate/host";
import { isLoopbackUrl } from "@lanegate/schema";
import { z } from "zod";
import manifest from "../../package.json" with { type: "json" };
import { LocalMaxxingError } from "../errors.js";
import { isRecord } from "../payload/schema.js";
import { describeReply, type ServiceReply } from "./reply.js";

export const CLIENT = `lanegate/${manifest.version}`;
export const DEFAULT_TIMEOUT_MS = 60_000;
/** A longer wait for the rate limit ends the command, with the time at which to come back. */
const LONGEST_WAIT_MS = 90_000;

export interface ServiceOptions extends WorkOptions {
  /** For each request. A minute by default. */
  readonly timeoutMs?: number | undefined;
}

export interface Service extends ServiceOptions {
  readonly url: string;
  readonly key?: string;
}

/** The service's base, from its address with or without `/api`. There is no default. */
export function serviceUrl(address: string): string {
  const url = URL.canParse(address.trim()) ? new URL(address.trim()) : null;
  if (url === null || !/^https?:$/.test(url.protocol) || url.username || url.password || url.search) {
    throw new LocalMaxxingError(
      "bad_url",
      "the service's URL must start with https:// (or http:// on this machine), and hold no key or query",
    );
  }
  if (url.protocol === "http:" && !isLoopbackUrl(url.href)) {
    throw new LocalMaxxingError("bad_url", `${url.origin} would get the key unencrypted; use https://`);
  }
  return url.origin + url.pathname.replace(/(?:\/api)?\/*$/, "");
}

// With these the request never left, so it cannot have been stored.
const NEVER_SENT = /^(?:ECONNREFUSED|ENOTFOUND|EAI_AGAIN|UND_ERR_CONNECT_TIMEOUT)$|CERT/;

/** One request. A redirect is a reply like any other, so the key goes nowhere else. */
export async function send(service: Service, path: string, body?: object): Promise<ServiceReply> {
  const { url, key, signal, timeoutMs = DEFAULT_TIMEOUT_MS } = service;
  const redact = redactor([key]);
  const timeout = AbortSignal.timeout(timeoutMs);
  try {
    const response = await fetch(url + path, {
      method: body === undefined ? "GET" : "POST",
      body: body && JSON.stringify(body),
      redirect: "manual",
      signal: signal ? AbortSignal.any([signal, timeout]) : timeout,
      headers: {
        accept: "application/json",
        "user-agent": CLIENT,
        // A kept-alive connection that has gone stale would leave a post's outcome unknown for no reason.
        connection: "close",
        ...(body && { "content-type": "application/json" }),
        ...(key && { authorization: `Bearer ${key}` }),
      },
    });
    const text = redact(await response.text());
    const headers = Object.fromEntries([...response.headers].map(([name, value]) => [name, redact(value)]));
    return { status: response.status, headers, text, json: jsonIn(text) };
  } catch (error) {
    signal?.throwIfAborted();
    const cause = error instanceof Error ? (error.cause ?? error) : error;
    const why = timeout.aborted ? `none within ${timeoutMs / 1000} s` : redact(errorCodeOf(cause) ?? messageOf(cause));
    if (NEVER_SENT.test(why)) throw new LocalMaxxingError("unreachable", `cannot reach ${url} (${why})`);
    throw new LocalMaxxingError("no_reply", `no reply from ${url} (${why})`);
  }
}

function jsonIn(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

// A later time is a header in another unit.
const LATEST_RETRY_MS = Date.UTC(2100, 0);
const USUAL_LIMIT_MS = 60_000;

/** When a 429 allows the next request, in Unix milliseconds. */
export function retryAt({ json, headers }: ServiceReply): number {
  const inBody = Number((isRecord(json) ? json.retryAfterMs : null) ?? Number.NaN);
  const after = headers["retry-after"] ?? "";
  const times = [
    Date.now() + inBody,
    /^[\d.]+$/.test(after) ? Date.now() + Number(after) * 1000 : Date.parse(after),
    Number(headers["x-ratelimit-reset"]) * 1000,
  ];
  return Math.ceil(times.find((time) => time > 0 && time < LATEST_RETRY_MS) ?? Date.now() + USUAL_LIMIT_MS);
}

export async function waitForLimit({ signal, onProgress }: Service, untilMs: number, mayWait = true): Promise<void> {
  const waitMs = untilMs - Date.now();
  if (!mayWait || waitMs > LONGEST_WAIT_MS) {
    throw new LocalMaxxingError(
      "rate_limited",
      `the service's rate limit holds until ${new Date(untilMs).toISOString()}; nothing was stored`,
    );
  }
  if (waitMs <= 0) return;
  onProgress?.({ task: `Waiting ${Math.ceil(waitMs / 1000)} s for the service's rate limit` });
  await sleep(waitMs + 1, undefined, { signal });
}

export const MOST_TRIES = 4;

/** The JSON of a request that stores nothing. It waits out a short rate limit. */
export async function ask(service: Service, path: string, body?: object): Promise<unknown> {
  for (let tries = 1; ; tries++) {
    const reply = await send(service, path, body);
    if (reply.status === 200 && reply.json !== undefined) return reply.json;
    if (reply.status !== 429) {
      const isRefusal = reply.status >= 400 && reply.status < 500 && reply.json !== undefined;
      const code = reply.status === 401 ? "bad_key" : isRefusal && body !== undefined ? "rejected" : "bad_reply";
      const advice = code === "bad_key" ? "; check the key in LMX_API_KEY, or else in ~/.config/localmaxxing" : "";
      throw new LocalMaxxingError(
        code,
        `${service.url}${path.split("?")[0]} answered ${describeReply(reply)}${advice}`,
      );
    }
    await waitForLimit(service, retryAt(reply), tries < MOST_TRIES);
  }
}

export const serviceOptionsArgument: z.ZodType = argument.looseOptions({ timeoutMs: z.number().positive() });
