import type { WorkOptions } from "@lanegate/core";
import { ask } from "../decode/request.js";
import type { Token } from "../engines/engine.js";
import { type LoadTarget, render } from "../load/target.js";
import { CACHE_ALLOWED } from "../load/waves.js";
import { RECALL_PROMPTS, recallDocument } from "./recall.js";
import type { QualityPrompt, QualitySheet, QualityTest, SheetEntry, TopTokens } from "./sheet.js";

// The most that Ollama and vLLM give. Every engine is asked for as many, so that a limit means the same on each.
const TOP_TOKENS = 20;
const USUAL_DEPTH = 1024;
const DEEP_PROMPTS = 3;
const EXPECTED_ANSWER_TOKENS = 256;

type Watch = Pick<WorkOptions, "onProgress">;

/** Has a server answer the test, and notes what it predicts along its own likeliest tokens. */
export async function recordReference(target: LoadTarget, test: QualityTest, watch: Watch = {}): Promise<QualitySheet> {
  const { prompts, tokens } = test;
  const context = target.server.context_tokens ?? Number.POSITIVE_INFINITY;
  const depth = test.depth ?? Math.min(USUAL_DEPTH, Math.floor(context / 2));
  const blank =
    (deep: boolean) =>
    (prompt: QualityPrompt): SheetEntry => ({ ...prompt, deep, answer: null, steps: [] });
  const open = prompts.slice(0, DEEP_PROMPTS).map((prompt) => ({ ...prompt, expect: null }));
  const entries = [...prompts.map(blank(false)), ...(depth > 0 ? [...open, ...RECALL_PROMPTS].map(blank(true)) : [])];
  const document = depth > 0 ? await recallDocument(target, depth) : "";
  return fillSheet(target, { tokens, depth, document, entries }, false, watch);
}

/** Has another server answer the same, and predict along the reference's tokens. */
export function examineAgainst(target: LoadTarget, reference: QualitySheet, watch: Watch = {}): Promise<QualitySheet> {
  return fillSheet(target, reference, true, watch);
}

async function fillSheet(
  target: LoadTarget,
  sheet: QualitySheet,
  isForced: boolean,
  { onProgress }: Watch,
): Promise<QualitySheet> {
  const entries: SheetEntry[] = [];
  for (const entry of sheet.entries) {
    onProgress?.({ task: "checking quality", done: entries.length, total: sheet.entries.length });
    const message = entry.deep ? `${sheet.document}\n\n${entry.prompt}` : entry.prompt;
    const room = (target.server.context_tokens ?? Number.POSITIVE_INFINITY) - (await target.count(message));
    if (room < sheet.tokens) {
      entries.push({ ...entry, answer: null, steps: [] });
      continue;
    }
    // The long document is computed once, and then shared.
    const fresh = !entries.at(-1)?.deep;
    const isRecall = entry.deep && entry.expect !== null;
    const path = isForced ? entry.steps.flatMap((top) => top[0] ?? []) : null;
    const steps = isRecall ? [] : await predictAlong(target, message, { path, tokens: sheet.tokens, fresh });
    const length =
      entry.expect === null
        ? sheet.tokens
        : Math.min(room, isRecall ? 32 : Math.max(sheet.tokens, EXPECTED_ANSWER_TOKENS));
    const request = { ...target.extraBody, ...CACHE_ALLOWED };
    const { reasoning, text } = await ask(target, message, { max_tokens: length, request });
    entries.push({ ...entry, answer: entry.expect === null ? reasoning + text : text, steps });
  }
  return { ...sheet, entries };
}

/**
 * One request for each step, with the answer so far as part of its prompt. Every engine can be asked that way, also
 * one that speculates, and both servers are then scored by the same path.
 */
async function predictAlong(
  target: LoadTarget,
  message: string,
  { path, tokens, fresh }: { path: readonly Token[] | null; tokens: number; fresh: boolean },
): Promise<TopTokens[]> {
  const prompt = await render(target, message);
  const steps: TopTokens[] = [];
  while (prompt !== null && steps.length < (path?.length ?? tokens)) {
    const forced = path?.slice(0, steps.length) ?? steps.flatMap((top) => top[0] ?? []);
    const request = { prompt, forced, topTokens: TOP_TOKENS, fresh: fresh && steps.length === 0 };
    const prediction = await target.engine.predict?.(target.at, request);
    if (!prediction?.top.length) break;
    steps.push(prediction.top.map((token) => ({ ...token, logprob: Number(token.logprob.toPrecision(7)) })));
    if (path === null && prediction.ends) break;
  }
  return steps;
}
