import { expect, it } from "vitest";
import { countersBetween, scrapeOf } from "../telemetry/metrics.js";
import { readVllm, vllmFacts } from "./vllm.js";

const hits = scrapeOf("vllm", "vllm:external_prefix_cache_hits_total 512");
const restoredTokens = (lmcache: string) =>
  readVllm(countersBetween([scrapeOf("", ""), scrapeOf("", "")], [hits, scrapeOf("lmcache", lmcache)])).telemetry
    .restored_tokens;

it("takes LMCache's hits for the host's only when they can be nothing else", () => {
  expect(restoredTokens("lmcache_mp_lookup_hit_l1_tokens_total 512\nlmcache_mp_l1_read_chunks_total 2")).toBe(512);
  expect(restoredTokens("lmcache_mp_lookup_hit_l1_tokens_total 512")).toBe(0);
  const inProcess = "lmcache:num_hit_tokens_total 512\nlmcache:local_cache_usage 9\n";
  expect(restoredTokens(inProcess)).toBe(512);
  expect(restoredTokens(`${inProcess}lmcache:num_remote_read_bytes_total 9`)).toBeNull();
});

it("multiplies blocks only for a model without recurrent state", () => {
  const poolOf = (labels: string) =>
    vllmFacts([scrapeOf("", `vllm:cache_config_info{num_gpu_blocks="10",block_size="16",${labels}} 1`)]).pool_tokens;
  expect([poolOf('mamba_block_size="None"'), poolOf('mamba_block_size="528"')]).toEqual([160, null]);
});
