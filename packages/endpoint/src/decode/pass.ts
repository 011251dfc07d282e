import { randomBytes } from "node:crypto";
import { sum } from "@lanegate/core/stats";
import type { DecodePass, DecodeRow, DecodeWorkload } from "@lanegate/schema";
import { EndpointError } from "../errors.js";
import { needsOneTokenTime } from "./arrivals.js";
import { countedSince, readCounters } from "./counters.js";
import { ask, rowOf, type Target } from "./request.js";

/** Sends each prompt once, one at a time. A failed request ends the pass, and is an observation. */
export async function runPass(
  target: Target,
  workload: DecodeWorkload,
  onPrompt: (done: number, total: number, soFar: DecodePass) => void,
): Promise<DecodePass> {
  const rows: DecodeRow[] = [];
  const pass = {
    server: target.server,
    rows,
    failure: null,
    counted_tokens: null,
    counted_draft: null,
    positive_control: null,
  };
  const before = await readCounters(target);
  for (const { id, prompt } of workload.prompts) {
    onPrompt(rows.length, workload.prompts.length, pass);
    try {
      rows.push(rowOf(id, await ask(target, prompt, workload), target.engine));
    } catch (error) {
      if (!(error instanceof EndpointError)) throw error;
      return { ...pass, failure: `prompt ${id}: ${error.message}` };
    }
  }
  const counted = await countedSince(target, before, sum(rows.map((row) => row.completion_tokens ?? 0)));
  const lacksCounts = !target.engine.alwaysCaches && rows.some((row) => row.cached_tokens === null);
  const positive_control = lacksCounts ? await positiveControl(target, workload) : null;
  for (const [at, row] of rows.entries()) {
    const ms = needsOneTokenTime(row) ? await oneTokenMs(target, workload.prompts[at]?.prompt ?? "", workload) : null;
    if (ms !== null) row.one_token_ms = ms;
  }
  return { ...pass, ...counted, positive_control };
}

/** How long the server needs to read a prompt. A nonce keeps it from the cache. */
export async function oneTokenMs(
  target: Target,
  prompt: string,
  { request }: Pick<DecodeWorkload, "request">,
): Promise<number | null> {
  try {
    const nonce = randomBytes(2).toString("hex");
    const answer = await ask(target, `${nonce} ${prompt}`, {
      max_tokens: 1,
      request: { ...request, min_tokens: null },
    });
    return (answer.completionTokens ?? answer.chunks.length) > 1 ? null : (answer.ttftMs ?? answer.totalMs);
  } catch (error) {
    if (!(error instanceof EndpointError)) throw error;
    return null;
  }
}

// Hits round down to whole blocks, which are over 1,000 tokens on some models.
const CONTROL_WORDS = 1200;

/** Sends one new prompt twice with the cache allowed, to learn whether this server reports a hit when there is one. */
async function positiveControl(target: Target, { request }: DecodeWorkload): Promise<DecodePass["positive_control"]> {
  const words = Math.min(CONTROL_WORDS, Math.floor((target.server.context_tokens ?? 2048) / 3));
  const prompt = `${randomBytes(8).toString("hex")}${" a".repeat(words)}`;
  const cached = { max_tokens: 1, request: { ...request, cache_salt: null, cache_prompt: null } };
  try {
    await ask(target, prompt, cached);
    return { cached_tokens: (await ask(target, prompt, cached)).cachedTokens };
  } catch (error) {
    if (!(error instanceof EndpointError)) throw error;
    return { cached_tokens: null };
  }
}
