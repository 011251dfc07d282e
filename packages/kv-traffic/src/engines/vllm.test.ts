import { expect, it } from "vitest";
import { defaultMinCached } from "../judge/threshold.js";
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

it("reads the tier of each hit, and a simple connector's loads", () => {
  const read = (page: string) =>
    readVllm(countersBetween([scrapeOf("", "")], [scrapeOf("", `${hits.text}\n${page}`)])).telemetry;
  const from = (source: string, tokens: number) =>
    `vllm:prompt_tokens_cached_by_source_total{source="${source}"} ${tokens}\n`;
  const simple = (backend: string) =>
    `vllm:simple_kv_offload_info{backend="${backend}"} 1\nvllm:simple_kv_offload_load_blocks_total 32\n`;
  expect(read(from("host", 512) + from("disk", 0))).toMatchObject({ restored_tokens: 512, storage_tokens: 0 });
  expect(read(from("host", 0) + from("p2p", 512))).toMatchObject({ restored_tokens: 0, storage_tokens: 512 });
  expect(read(from("host", 0) + from("external_unspecified", 512)).restored_tokens).toBeNull();
  expect(read(simple("cpu")).restored_tokens).toBe(512);
  expect(read(simple("disk"))).toMatchObject({ restored_tokens: 0, storage_tokens: 512 });
});

it("asks of a short prefix no more than its whole blocks", () => {
  const { block_tokens } = vllmFacts([scrapeOf("", 'vllm:cache_config_info{block_size="128"} 1')]);
  expect([610, 56_970].map((prefix) => defaultMinCached(prefix, block_tokens))).toEqual([512, 50_000]);
});
