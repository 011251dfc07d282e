import { grouped, type JsonValue, type Redact } from "@lanegate/core";
import { createParser } from "eventsource-parser";
import { EndpointError } from "../errors.js";
import { type Completion, completionBuilder, isObject, type JsonObject } from "./completion.js";
import { type BodyReader, MAX_REPLY_CHARACTERS } from "./http.js";
import { impossibleCount } from "./usage.js";

// Room for a server that counts its reasoning, or its last speculative step, outside the cap.
const OVERRUN = { times: 2, plus: 256 };

/** Reads a 200 reply to a streamed request: server-sent events, or one JSON document if the server does not stream. */
export function completionReader(
  url: string,
  redact: Redact,
  tokenCap = Number.POSITIVE_INFINITY,
  connected?: Completion["connected"],
): BodyReader<Completion> {
  const builder = completionBuilder();
  let nowMs = 0;
  let done = false;
  let sawEvent = false;
  // Kept until the first event, since the reply may turn out to be no event stream at all.
  let preamble = "";
  let pendingCharacters = 0;

  const serverError = (data: string): EndpointError =>
    new EndpointError("stream_error", `${url} reported an error inside its reply: ${describeBody(redact(data))}`);
  const take = (data: string): void => {
    const event = parseObject(data);
    if (event === null)
      throw new EndpointError("bad_reply", `${url} sent something other than JSON: ${describeBody(redact(data))}`);
    if (event.error || event.object === "error") throw serverError(data);
    builder.add(event, nowMs);
    const { tokens, characters } = builder.received();
    if (tokens > OVERRUN.times * tokenCap + OVERRUN.plus) {
      const why = `went on for ${grouped(tokens)} tokens, though at most ${grouped(tokenCap)} were asked for`;
      throw new EndpointError("bad_reply", `${url} ${why}, and was cut off`);
    }
    if (characters > MAX_REPLY_CHARACTERS) throw new EndpointError("bad_reply", `the answer of ${url} exceeds 64 MiB`);
  };
  const parser = createParser({
    onEvent({ event, data }) {
      sawEvent = true;
      pendingCharacters = 0;
      if (done) return;
      if (event === "error") throw serverError(data);
      if (data.startsWith("[DONE]")) done = true;
      else if (data !== "" && event !== "ping") take(data);
    },
    onError({ field, value }) {
      // Older llama-server builds send `error: {...}` in place of `data: {...}`.
      if (field === "error") throw serverError(value ?? "");
    },
  });

  return {
    read(received, atMs) {
      nowMs = atMs;
      // The parser would take a byte order mark for part of a field's name, and drop the first event.
      const text = preamble === "" ? received.replace(/^\uFEFF/, "") : received;
      if (!sawEvent) preamble += text;
      pendingCharacters += text.length;
      if (pendingCharacters > MAX_REPLY_CHARACTERS)
        throw new EndpointError("bad_reply", `an event of ${url} exceeds 64 MiB`);
      parser.feed(text);
      return done;
    },
    progress: () => builder.received().tokens,
    end(atMs) {
      const isDocument = !sawEvent && !/^\s*(?:$|:|data:|event:)/.test(preamble);
      const cutShort = (): EndpointError =>
        new EndpointError("stream_cut_short", `the stream of ${url} ended before the answer did`);
      try {
        if (isDocument) take(preamble);
        // The last event may lack its blank line.
        else parser.feed("\n\n");
      } catch (error) {
        throw !isDocument && error instanceof EndpointError && error.code === "bad_reply" ? cutShort() : error;
      }
      const completion = builder.build(atMs, !isDocument);
      if (completion.finishReason === "error" || completion.finishReason === "abort") {
        throw new EndpointError(
          "stream_error",
          `${url} gave up the request (finish reason: ${completion.finishReason})`,
        );
      }
      if (!builder.isFinished() && !(done && completion.chunks.length > 0)) throw cutShort();
      // Usage comes after the finish reason. Some servers send no [DONE], but with neither the end is missing.
      const hasEnding = done || isDocument || completion.promptTokens !== null || completion.fields.stop === true;
      if (!hasEnding) throw cutShort();
      const count = impossibleCount(completion.fields.usage);
      if (count !== undefined) throw new EndpointError("bad_reply", `${url} reported ${describeBody(redact(count))}`);
      return { ...completion, connected };
    },
  };
}

export function parseJsonOrUndefined(text: string): JsonValue | undefined {
  try {
    return JSON.parse(text) as JsonValue;
  } catch {
    return undefined;
  }
}

function parseObject(text: string): JsonObject | null {
  const value = parseJsonOrUndefined(text);
  return isObject(value) ? value : null;
}

/** The message in an error body, or else its start. */
export function describeBody(text: string): string {
  const body = parseObject(text);
  const message = (isObject(body?.error) ? body.error.message : body?.error) ?? body?.message ?? body?.detail;
  return (typeof message === "string" ? message : text).trim().slice(0, 400) || "an empty reply";
}
