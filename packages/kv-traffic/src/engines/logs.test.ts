import { writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, it } from "vitest";
import { scratchDir } from "#testing/scratch";
import { countersBetween } from "../telemetry/metrics.js";
import { llamaLogTally, readLlamaStartup } from "./llama-log.js";
import { ninferStageReader } from "./ninfer-stage.js";

it("finds llama-server's restore among any other lines, and none in a prompt", () => {
  const restore = ["srv          load:  - found better prompt", "slot launch_slot_: id  0 | task 7 | processing task"];
  const noise = fc.array(fc.oneof(fc.string({ unit: "binary" }), fc.constant("found better prompt")), { maxLength: 4 });
  const property = fc.property(noise, (lines) => {
    const { totals, add } = llamaLogTally();
    for (const line of [...lines, restore[1] ?? "", ...restore.flatMap((record) => [record, ...lines])]) add(line);
    expect([totals.launches, [...totals.restoredLaunches]]).toEqual([2, [1]]);
  });
  fc.assert(property, { seed: 8 });
});

it("counts a damaged NInfer record or reports it as a gap", () => {
  const record = { event: "request_done", server_instance_id: "a", request: { request_id: 1 }, result: {} };
  const field = fc.constantFrom("request", "result", "generation", "first_output_timing", "server_instance_id");
  const property = fc.property(field, fc.jsonValue({ maxDepth: 2 }), fc.nat(300), (name, value, length) => {
    const reader = ninferStageReader();
    reader.addLine(JSON.stringify({ ...record, [name]: value }).slice(0, length));
    const { requests, gaps } = reader.read([], countersBetween([], [])).telemetry;
    expect(Number(requests) + Number(gaps?.length)).toBe(1);
  });
  fc.assert(property, { seed: 8 });
});

it.each([
  "W srv         alloc:  - making room for prompt cache entry, removing oldest entry (size = 223.012 MiB)",
  "W srv         alloc:  - prompt state size 2090.777 MiB exceeds cache size limit 1024.000 MiB, skipping",
  "W srv        update:  - cache size limit reached, removing oldest entry (size = 40.000 MiB)",
])("counts an eviction in %s", (line) => {
  const { totals, add } = llamaLogTally();
  add(line);
  expect(totals.evictions).toBe(1);
});

it.each([
  "W llama_context: n_ctx_seq (32768) > n_ctx_train (8192) -- possible training context overflow",
  "I llama_context: n_ctx_seq     = 32768",
  "I srv    load_model: capping per-slot context (32768) to --kv-unified-per-slot (4096)",
])("finds the pool behind a capped context in %s", async (line) => {
  const path = join(scratchDir(), "server.log");
  writeFileSync(path, `${line}\nmain: server is listening on http://127.0.0.1\n`);
  expect((await readLlamaStartup(path))?.uncappedContext).toBe(32_768);
});
