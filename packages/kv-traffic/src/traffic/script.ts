import type { WorkOptions } from "@lanegate/core";
import { sum } from "@lanegate/core/stats";
import type { KvPlan, KvRun } from "@lanegate/schema";
import type { Budget } from "./budget.js";
import { controlMargin } from "./control-margin.js";
import { branchPrompt, type Prompt, type WarmTurn } from "./conversation.js";
import { branchTokens } from "./plan.js";
import type { Exchange, Send } from "./sender.js";
import { fitDocument, type SizedDocument, type Sizer } from "./sizer.js";
import { answerNonce } from "./text.js";

export type StageName = keyof KvRun["stages"];

/** What the stages are sent with. Each stage appends to `sent` as it goes, so that a stop loses nothing. */
export interface Traffic extends WorkOptions {
  readonly plan: KvPlan;
  readonly send: Send;
  readonly sizer: Sizer;
  readonly budget: Budget;
}

const hasFailed = (sent: readonly Exchange[]): boolean => sent.some(({ reply }) => reply === null);

export async function sendWarm(
  { plan, send, onProgress }: Traffic,
  warm: SizedDocument,
  sent: Exchange[],
): Promise<void> {
  onProgress?.({ task: "KV warm" });
  const { prompt, tokens } = warm;
  sent.push(await send({ id: "warm", prompt, promptTokens: tokens, maxOutputTokens: plan.max_output_tokens }));
}

export function branchPrompts(warm: WarmTurn, plan: KvPlan): Prompt[] {
  const nonces = new Set<string>();
  while (nonces.size < plan.branches) nonces.add(answerNonce());
  return [...nonces].map((nonce) => branchPrompt(warm, nonce, plan));
}

/**
 * The branches, before anything is evicted. A primer goes first, so that each is computed from the same cached tokens
 * now as after the pressure: another split between cached and computed would round differently.
 */
export async function sendControl(traffic: Traffic, prompts: readonly Prompt[], sent: Exchange[]): Promise<void> {
  const named = prompts.map((prompt, at) => ({ id: `control-${at + 1}`, prompt }));
  const primer = named.slice(-1).map(({ prompt }) => ({ id: "control-primer", prompt }));
  await sendBranches(traffic, "control", [...primer, ...named], sent);
}

export async function sendChanged(
  traffic: Traffic,
  prompts: readonly Prompt[],
  controls: readonly Exchange[],
  sent: Exchange[],
): Promise<void> {
  const named = prompts.map((prompt, at) => ({ id: `changed-${at + 1}`, prompt }));
  await sendBranches(traffic, "changed", named, sent);
  for (const { prompt, reply, receipt } of sent) {
    const control = controls.findLast((earlier) => earlier.prompt === prompt)?.reply;
    if (control && reply) receipt.control_margin = controlMargin(control.logprobs, reply.logprobs);
  }
}

async function sendBranches(
  { plan, send, budget, onProgress }: Traffic,
  stage: StageName,
  branches: readonly { id: string; prompt: Prompt }[],
  sent: Exchange[],
): Promise<void> {
  budget.require(branches.length, branches.length * branchTokens(plan));
  const sizes = { promptTokens: branchTokens(plan) - plan.max_output_tokens, maxOutputTokens: plan.max_output_tokens };
  const report = (): void => onProgress?.({ task: `KV ${stage}`, done: sent.length, total: branches.length });
  if (stage === "changed" && plan.branch_order === "together") {
    report();
    sent.push(...(await Promise.all(branches.map((branch) => send({ ...branch, ...sizes })))));
    return;
  }
  for (const branch of branches) {
    report();
    if (!hasFailed(sent)) sent.push(await send({ ...branch, ...sizes }));
  }
}

/** Unrelated documents, one at a time, until they are as many as planned and more than the pool holds. */
export async function sendPressure(traffic: Traffic, sent: Exchange[]): Promise<void> {
  const { plan, send, sizer, budget, signal, onProgress } = traffic;
  const fallsShort = (): boolean =>
    sum(sent.map(({ receipt }) => (receipt.prompt_tokens ?? plan.pressure_tokens) - (receipt.cached_tokens ?? 0))) <=
    plan.pool_tokens;
  const oneMore = plan.pressure_tokens + plan.max_output_tokens;
  const mayTopUp = (): boolean =>
    plan.top_up &&
    sent.length < 2 * plan.pressure_requests &&
    budget.allows(1 + plan.branches, oneMore + plan.branches * branchTokens(plan));

  while (!hasFailed(sent) && (sent.length < plan.pressure_requests || (fallsShort() && mayTopUp()))) {
    signal?.throwIfAborted();
    onProgress?.({ task: "KV pressure", done: sent.length, total: Math.max(plan.pressure_requests, sent.length + 1) });
    const id = `pressure-${sent.length + 1}`;
    const { prompt, tokens } = await fitDocument(sizer, { seed: plan.seed, name: id, tokens: plan.pressure_tokens });
    sent.push(await send({ id, prompt, promptTokens: tokens, maxOutputTokens: plan.max_output_tokens }));
  }
}
