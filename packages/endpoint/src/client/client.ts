import {
  argument,
  checkArguments,
  dataRedactor,
  type JsonValue,
  publicUrl,
  type Redact,
  redactor,
  secretsOfFields,
} from "@lanegate/core";
import { z } from "zod";
import { EndpointError } from "../errors.js";
import type { Completion } from "./completion.js";
import { exchange, wholeBody } from "./http.js";
import { findKey, withSecretsFilled } from "./key.js";
import { completionReader, describeBody, parseJsonOrUndefined } from "./stream.js";
import { serverRoot } from "./url.js";

export interface ClientOptions {
  /** The environment variable that holds the key. `LANEGATE_API_KEY` by default. */
  readonly apiKeyEnv?: string | undefined;
  /** Where to look that variable up. `process.env` by default. */
  readonly env?: NodeJS.ProcessEnv;
}

export interface RequestOptions {
  readonly signal?: AbortSignal | undefined;
  /** The longest wait for an answer's next token, an hour by default; or for any other reply, a minute by default. */
  readonly timeoutMs?: number;
}

export interface Reply {
  readonly status: number;
  readonly ok: boolean;
  /** The body, with the key removed. */
  readonly text: string;
  /** The same as JSON, or `undefined` if it is not JSON. */
  readonly json: JsonValue | undefined;
}

export interface EndpointClient {
  /** The server's root: no `/v1`, no final slash. */
  readonly url: string;
  /** Streams `/v1/chat/completions`. The body is sent as given, with streaming and usage switched on. */
  chat(body: object, options?: RequestOptions): Promise<Completion>;
  /** Streams `/v1/completions` in the same way. */
  complete(body: object, options?: RequestOptions): Promise<Completion>;
  /** Streams another route, such as llama-server's `/completion`. The body is sent exactly as given. */
  stream(path: string, body: object, options?: RequestOptions): Promise<Completion>;
  /** Any status is a reply; only a failed connection throws. A full URL is allowed, and another origin gets no key. */
  get(path: string, options?: RequestOptions): Promise<Reply>;
  post(path: string, body: object, options?: RequestOptions): Promise<Reply>;
}

const clientOptionsSchema = z.object({ apiKeyEnv: z.string().nullable(), env: z.object({}) }).partial();
const requestOptionsSchema = argument.looseOptions({ timeoutMs: z.number().nonnegative() });

export const clientArgument: z.ZodType = z.custom(
  (value) => typeof Reflect.get(Object(value), "chat") === "function",
  "expected a client from createClient",
);

const COMPLETION_TIMEOUT_MS = 3_600_000;
const REPLY_TIMEOUT_MS = 60_000;

/** A client that never retries and never follows a redirect. */
export function createClient(address: string, options: ClientOptions = {}): EndpointClient {
  checkArguments("createClient", { options: [clientOptionsSchema, options] });
  const { apiKeyEnv, env = process.env } = options;
  const root = serverRoot(address);
  const key = findKey(root, apiKeyEnv, env);
  const redactData = dataRedactor([key]);
  // An error may quote the request. Only then are its fields searched.
  const redactFor =
    (body: object = {}): Redact =>
    (text) =>
      redactor([key, ...secretsOfFields(body)])(text);

  const stream: EndpointClient["stream"] = async (path, given, options = {}) => {
    checkArguments("the client", {
      path: [argument.text, path],
      body: [argument.object.optional(), given ?? null],
      options: [requestOptionsSchema, options],
    });
    const { signal, timeoutMs = COMPLETION_TIMEOUT_MS } = options;
    const [url, body] = [root + path, withSecretsFilled(given, env)];
    const redact = redactFor(body);
    return exchange({ url, key, body, timeoutMs, signal }, ({ statusCode: status = 0 }, connected) => {
      if (status === 200) return completionReader(url, redact, tokenCapOf(body), connected);
      return wholeBody(url, (text) => {
        throw statusError(url, { status, text: redact(text) });
      });
    });
  };
  const ask = async (path: string, given?: object, options: RequestOptions = {}): Promise<Reply> => {
    checkArguments("the client", {
      path: [argument.text, path],
      body: [argument.object.optional(), given],
      options: [requestOptionsSchema, options],
    });
    const body = given && withSecretsFilled(given, env);
    const url = path.startsWith("/") ? root + path : path;
    if (!/^https?:\/\//.test(url) || !URL.canParse(url))
      throw new EndpointError("bad_url", `\`${publicUrl(path)}\` is not a URL`);
    const isOwn = new URL(url).origin === new URL(root).origin;
    const { signal, timeoutMs = REPLY_TIMEOUT_MS } = options;
    return exchange({ url, key: isOwn ? key : null, body, timeoutMs, signal }, ({ statusCode: status = 0 }) =>
      wholeBody(url, (raw) => {
        const ok = status >= 200 && status < 300;
        const text = ok ? redactData(raw) : redactFor(body)(raw);
        return { status, ok, text, json: parseJsonOrUndefined(text) };
      }),
    );
  };
  return {
    url: root,
    stream,
    chat: (body, options) => stream("/v1/chat/completions", streaming(body), options),
    complete: (body, options) => stream("/v1/completions", streaming(body), options),
    get: (path, options) => ask(path, undefined, options),
    post: ask,
  };
}

function streaming(body: { stream_options?: object }): object {
  // `stream` refuses it by name.
  if (typeof body !== "object" || body === null) return body;
  return { ...body, stream: true, stream_options: { include_usage: true, ...body.stream_options } };
}

function tokenCapOf(body: { max_tokens?: unknown; max_completion_tokens?: unknown; n_predict?: unknown }): number {
  const caps = [body.max_tokens, body.max_completion_tokens, body.n_predict].map(Number).filter((cap) => cap > 0);
  return caps.length > 0 ? Math.max(...caps) : Number.POSITIVE_INFINITY;
}

/** The error for a reply whose status is not success. */
export function statusError(url: string, { status, text }: Pick<Reply, "status" | "text">): EndpointError {
  const hint =
    status === 401 || status === 403
      ? "; put the server's key in LANEGATE_API_KEY, or in the variable that you named for it"
      : "";
  return new EndpointError("http_status", `${url} answered ${status}: ${describeBody(text)}${hint}`, {
    reply: { status, text },
  });
}
