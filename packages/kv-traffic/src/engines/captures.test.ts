import { readFileSync } from "node:fs";
import { expect, it } from "vitest";
import { describeWithShared, sharedPath } from "#testing/needs";
import { countersBetween, type Scrape, scrapeOf } from "../telemetry/metrics.js";
import { llamaLogTally, readLlamaStartup } from "./llama-log.js";
import { readNinferStartup } from "./ninfer.js";
import { ninferStageReader } from "./ninfer-stage.js";
import { readSglang, sglangFacts } from "./sglang.js";
import { readVllm, vllmFacts } from "./vllm.js";

const pathOf = (name: string): string => sharedPath(`corpus/kv/${name}`);
const linesOf = (name: string): string[] => readFileSync(pathOf(name), "utf8").trim().split("\n");
const pageOf = (name: string): Scrape[] => [scrapeOf(name, readFileSync(pathOf(name), "utf8"))];
const emptyPage = [scrapeOf("", "")];

function readNinfer(name: string) {
  const reader = ninferStageReader();
  const kept = linesOf(name).map(reader.addLine);
  return { kept: kept.join("\n"), ...reader.read([], countersBetween([], [])) };
}

describeWithShared("real captures", () => {
  it("NInfer, schema 20", async () => {
    expect(await readNinferStartup(pathOf("ninfer-v20-head.jsonl"))).toMatchObject({
      pool_tokens: 240_000,
      slots: 2,
      host_tier: true,
      host_capacity_bytes: 16 * 2 ** 30,
      stats_interval_ms: 5000,
    });
    const stage = readNinfer("ninfer-v20-head.jsonl");
    expect(stage).toMatchObject({
      start_ids: [1, 66, 361],
      failed_ids: [66, 361],
      done: [{ id: 1, result: { prompt_tokens: 645, prefix_reuse_path: "root" } }],
      captures_completed: 4,
      main_kv_h2d_bytes: 0,
      main_kv_d2h_bytes: 0,
      final_occupancy: { device_main_kv_pages: 1183 },
      telemetry: { admissions: 3, reused_tokens: 9703, gaps: [] },
    });
    expect(stage.kept).not.toMatch(/GPU-0|ninfer-serve\.exe|NInfer\/logs/);
  });

  it("NInfer, schema 1: three processes, and no counters", async () => {
    expect(await readNinferStartup(pathOf("ninfer-v1-three-restarts.jsonl"))).toMatchObject({
      pool_tokens: null,
      stats_interval_ms: 0,
    });
    const stage = readNinfer("ninfer-v1-three-restarts.jsonl");
    expect(stage.done?.map(({ result }) => result.prefix_cache_hit_tokens)).toEqual([0, 0, 14, 0, 13, 0, 0]);
    expect(stage).toMatchObject({
      main_kv_h2d_bytes: null,
      captures_completed: null,
      telemetry: { requests: 7, restarted: true },
    });
  });

  it("vLLM's pool and host tier", () => {
    expect(vllmFacts(pageOf("vllm-0.26-offload-flag.prom"))).toMatchObject({
      pool_tokens: 1_188_352,
      host_tier: true,
      host_capacity_bytes: 2 ** 32,
    });
    expect(vllmFacts(pageOf("vllm-0.26-no-offload.prom"))).toMatchObject({ pool_tokens: 1_188_352, host_tier: false });
    expect(readVllm(countersBetween(emptyPage, pageOf("vllm-0.26-offload-flag.prom")))).toMatchObject({
      main_kv_h2d_bytes: 0,
      main_kv_d2h_bytes: 0,
    });
  });

  it("vLLM's counters, which a restart empties", () => {
    const busy = pageOf("vllm-idle-after-traffic.prom");
    expect(readVllm(countersBetween(emptyPage, busy))).toMatchObject({
      main_kv_h2d_bytes: null,
      telemetry: { prompt_tokens: 3_675_428, reused_tokens: 3_241_216, restored_tokens: 0, still_running: 0 },
    });
    expect([countersBetween(busy, busy).restarted, countersBetween(busy, emptyPage).restarted]).toEqual([false, true]);
  });

  it("SGLang's tiers, with storage kept apart from the host", () => {
    expect(sglangFacts(pageOf("sglang-0.5.16-hicache-capacity.prom"))).toMatchObject({
      pool_tokens: 200_000,
      host_capacity_tokens: 400_001,
    });
    expect(
      readSglang(countersBetween(pageOf("sglang-hicache-before.prom"), pageOf("sglang-hicache-after.prom"))),
    ).toMatchObject({
      main_kv_h2d_bytes: 1_783_627_776,
      telemetry: { requests: 74, prompt_tokens: 585_304, reused_tokens: 16_128, restored_tokens: 4032 },
    });
  });

  it.each([
    ["llama-b9222-default-slots.log", 3, 12],
    ["llama-b9222-concurrent-branches.log", 2, 14],
  ])("%s", async (name, restores, saves) => {
    expect(await readLlamaStartup(pathOf(name))).toMatchObject({
      sharedPool: true,
      hostTier: true,
      hostBytes: 2 ** 33,
    });
    const tally = llamaLogTally();
    const kept = linesOf(name).map(tally.add);
    expect(tally.totals.restoredLaunches.size).toBe(restores);
    expect(kept.filter((line) => line?.includes("saving prompt"))).toHaveLength(saves);
  });
});
