import type { Fault } from "@lanegate/core";
import { argument, checkArguments } from "@lanegate/core";
import { sum } from "@lanegate/core/stats";
import type { KvAnalysis, KvAnalysisStage } from "./kv-analysis.js";

/** Where a KV analysis does not add up. */
export function kvAnalysisFaults(analysis: KvAnalysis): Fault[] {
  checkArguments("kvAnalysisFaults", { analysis: [argument.having("stages"), analysis] });
  return Object.entries(analysis.stages).flatMap(([name, stage]) => {
    const faults = stage === undefined ? [] : [...idFaults(stage), ...tokenFaults(stage)];
    return faults.map(({ path, message }) => ({ path: ["stages", name, ...path], message }));
  });
}

function* idFaults({ start_ids: started, done, failed_ids: failedIds }: KvAnalysisStage): Generator<Fault> {
  const finished = new Set([...done.map(({ id }) => id), ...(failedIds ?? [])]);
  const seenStarting = new Set<string | number>();
  for (const [index, id] of started.entries()) {
    const path = ["start_ids", index];
    if (seenStarting.has(id)) yield { path, message: `request ${id} starts twice` };
    else if (!finished.has(id)) yield { path, message: `request ${id} started, but is not in \`done\`` };
    seenStarting.add(id);
  }
  const seenFinishing = new Set<string | number>();
  for (const [index, { id }] of done.entries()) {
    const path = ["done", index, "id"];
    if (seenFinishing.has(id)) yield { path, message: `request ${id} finishes twice` };
    else if (!seenStarting.has(id)) yield { path, message: `request ${id} finished, but is not in \`start_ids\`` };
    seenFinishing.add(id);
  }
}

function* tokenFaults({ done, actual_prompt_sum: claimed }: KvAnalysisStage): Generator<Fault> {
  for (const [index, { result }] of done.entries()) {
    const { prompt_tokens: prompt, prefix_cache_hit_tokens: hits, computed_prefill_tokens: computed } = result;
    const { model_thinking_tokens: thinking, completion_tokens: completion } = result;
    const path = ["done", index, "result"];
    if (prompt !== null && hits !== null && computed !== null && hits + computed !== prompt) {
      const message = `is ${prompt}, but ${hits} hit + ${computed} computed = ${hits + computed}`;
      yield { path: [...path, "prompt_tokens"], message };
    }
    if (result.prefix_reuse_path === "root" && hits !== null && hits > 0) {
      yield { path: [...path, "prefix_reuse_path"], message: `\`root\` means no reuse, but ${hits} tokens hit` };
    }
    if (typeof thinking === "number" && completion !== null && thinking > completion) {
      const message = `is ${thinking}, more than the ${completion} completion tokens`;
      yield { path: [...path, "model_thinking_tokens"], message };
    }
  }
  const prompts = done.map(({ result }) => result.prompt_tokens);
  if (claimed !== null && prompts.every((tokens) => tokens !== null) && sum(prompts) !== claimed) {
    yield { path: ["actual_prompt_sum"], message: `is ${claimed}, but the prompts add up to ${sum(prompts)}` };
  }
}
