import { readFileSync } from "node:fs";
import { type KvAnalysis, type KvAnalysisStage, kvAnalysisSchema } from "@lanegate/schema";
import { expect, it } from "vitest";
import { describeWithShared, sharedPath } from "#testing/needs";
import { judgeKv, readKvEvidence } from "../index.js";
import { gateIn, verdictsOf } from "../testing/verdicts.js";

const poolTokens = 282_112;
const published = (): KvAnalysis =>
  kvAnalysisSchema.parse(JSON.parse(readFileSync(sharedPath("seeds/002_f658f34b47873465.txt"), "utf8")));

function withHits(changed: KvAnalysisStage, hits: number[]): void {
  for (const [at, { result }] of changed.done.entries()) {
    const hit = hits[at] ?? 0;
    Object.assign(result, {
      prefix_cache_hit_tokens: hit,
      computed_prefill_tokens: (result.prompt_tokens ?? 0) - hit,
      prefix_reuse_path: hit > 0 ? "shared_stable_prefix" : "root",
    });
  }
}

/** The same record with the figures of the lab's later, passing run. */
function passing(
  change: (stages: Record<"warm" | "pressure" | "changed", KvAnalysisStage>) => void = () => {},
): KvAnalysis {
  const analysis = published();
  const stages = analysis.stages as Parameters<typeof change>[0];
  stages.warm.captures_completed = 1;
  stages.changed.main_kv_h2d_bytes = 1_455_587_328;
  withHits(stages.changed, [56_963, 56_963, 56_963, 56_963]);
  change(stages);
  return analysis;
}

describeWithShared("a lab's published analysis", () => {
  it("fails for want of a capture, and is told to mark the boundary", () => {
    const judgement = judgeKv(published(), { poolTokens });
    expect(judgement.gates.map(({ id, verdict, mandatory }) => [id, verdict, mandatory])).toEqual([
      ["functional", "unknown", false],
      ["accounting", "pass", true],
      ["warm_captured", "fail", true],
      ["pressure", "pass", true],
      ["cached_continuation", "fail", true],
      ["host_restore", "fail", true],
      ["memory", "unknown", false],
    ]);
    expect(judgement.advice.map(({ next }) => next)).toEqual([expect.stringContaining("--boundary explicit")]);
  });

  it("passes with the later run's figures, for the group", () => {
    const judgement = judgeKv(passing(), { poolTokens });
    expect([judgement.verdict, judgement.advice]).toEqual(["pass", []]);
    expect(gateIn(judgement, "host_restore").observed).toMatchObject({ claim: "group", requests: [] });
    expect(gateIn(judgement, "cached_continuation").threshold).toEqual({ at_least: 50_000, branches: 4 });
  });

  it("needs the pool's size, and more pressure than that", () => {
    expect(judgeKv(passing())).toMatchObject({ verdict: "unknown", advice: [{ id: "pool_unknown" }] });
    expect(judgeKv(passing(), { poolTokens: 311_646 })).toMatchObject({
      verdict: "fail",
      advice: [{ id: "pressure_under_pool" }],
    });
  });

  it.each<[string, Parameters<typeof passing>[0], Record<string, string>]>([
    ["no bytes restored", ({ changed }) => Object.assign(changed, { main_kv_h2d_bytes: 0 }), { host_restore: "fail" }],
    [
      "no counter of bytes",
      ({ changed }) => Object.assign(changed, { main_kv_h2d_bytes: null }),
      { host_restore: "unknown" },
    ],
    [
      "a hit just short",
      ({ changed }) => withHits(changed, [49_999, 50_000, 50_000, 50_000]),
      { cached_continuation: "fail" },
    ],
    [
      "bytes but no hit",
      ({ changed }) => withHits(changed, [9, 9, 9, 9]),
      { cached_continuation: "fail", host_restore: "fail" },
    ],
    [
      "an unfinished request",
      ({ changed }) => changed.start_ids.push(188),
      { accounting: "fail", host_restore: "unknown" },
    ],
    [
      "a sum that is wrong",
      ({ pressure }) => Object.assign(pressure, { actual_prompt_sum: 1 }),
      { accounting: "fail" },
    ],
    [
      "a gap in the ids",
      ({ warm }) => Object.assign(warm, { start_ids: [170], done: [{ ...warm.done[0], id: 170 }] }),
      { accounting: "fail" },
    ],
    [
      "an answer cut off",
      ({ warm }) => Object.assign(warm.done[0]?.result ?? {}, { finish_reason: "output_limit" }),
      { functional: "fail" },
    ],
  ])("with %s, only that changes", (_name, change, changed) => {
    const judgement = judgeKv(passing(change), { poolTokens });
    expect(verdictsOf(judgement)).toEqual({ ...verdictsOf(judgeKv(passing(), { poolTokens })), ...changed });
    expect(judgement.verdict).not.toBe("pass");
    expect(judgement.advice).not.toEqual([]);
  });

  it("asks one hit of llama-server's simultaneous branches, and that it be the first", () => {
    const verdictWith = (hits: number[]) =>
      verdictsOf(
        judgeKv(
          passing(({ changed }) => withHits(changed, hits)),
          { engine: "llama-server" },
        ),
      ).cached_continuation;
    expect([verdictWith([56_963, 0, 0, 0]), verdictWith([0, 56_963, 56_963, 56_963])]).toEqual(["pass", "fail"]);
  });

  it.each([
    ["kv/ninfer-v20-head.jsonl", /NInfer's request log.*--server-log/],
    ["kv/llama-b9222-default-slots.log", /llama-server's log.*--server-log/],
    ["localmaxxing/leaderboard-page.json", /no KV analysis/],
  ])("is not what %s is taken for", (name, message) =>
    expect(readKvEvidence(sharedPath(`corpus/${name}`))).rejects.toThrow(message),
  );
});
