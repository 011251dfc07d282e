import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import type { EndpointBench } from "@lanegate/schema";
import { afterEach, beforeEach, describe, expect, it, vi } from "vitest";
import { REPO_ROOT } from "#testing/needs";
import { idleArcMachine } from "#testing/observer";
import { scratchDir } from "#testing/scratch";
import { buildRecord, checkRecord } from "./build.js";

/** A recorded bench result, as if of a real model. */
function bench(edit: (stored: EndpointBench) => void = () => {}): string {
  const stored = JSON.parse(readFileSync(join(REPO_ROOT, "fixtures/endpoint/bench.json"), "utf8"));
  Object.assign(stored.pass.server, { model: "Model-8B-UD-Q4_K_XL.gguf", random_weights: false });
  edit(stored);
  const dir = scratchDir();
  writeFileSync(join(dir, "bench.json"), JSON.stringify(stored));
  return dir;
}

const model = "example/Model-8B";

describe("buildRecord of a bench result", () => {
  beforeEach(() => void vi.stubEnv("PATH", [idleArcMachine().dir, process.env.PATH].join(delimiter)));
  afterEach(() => void vi.unstubAllEnvs());

  it("fills hardware from discovery, and says in the notes what it is", async () => {
    const { payload } = await buildRecord(bench(), { model, devices: ["0000:1a:00.0", "0000:4b:00.0"] });
    expect(payload).toMatchObject({
      quantization: "UD-Q4_K_XL",
      backend: "xpu",
      hardware: { hwClass: "DISCRETE_GPU", gpuName: "Intel Arc Pro B70", gpuCount: 2, vramGb: 32 },
      notes: expect.stringMatching(/no control and no sealed evidence.*source=bench/s),
    });
  });

  it("asks for what it cannot know", async () => {
    await expect(buildRecord(bench())).rejects.toThrow("give --model");
    const remote = bench((stored) => Object.assign(stored, { host: null }));
    await expect(buildRecord(remote, { model })).rejects.toThrow("another machine");
    const { payload } = await buildRecord(remote, { model, gpuName: "NVIDIA B200", vramGb: 180 });
    expect(payload.hardware).toEqual({ hwClass: "DISCRETE_GPU", gpuName: "NVIDIA B200", gpuCount: 1, vramGb: 180 });
  });

  it("refuses a warm run whatever its stored verdict, and discloses an unproved one", async () => {
    const cached = (cached_tokens: number | null) =>
      bench(({ pass }) => Object.assign(pass.rows[0] ?? {}, { cached_tokens }));
    await expect(buildRecord(cached(16), { model })).rejects.toThrow("reused 16 cached tokens");
    expect((await buildRecord(cached(null), { model })).payload.notes).toContain("not proved");
  });
});

describe("evidence of the first release", () => {
  const options = { model, devices: ["cpu"] };
  /** 100 tokens, made 5 ms apart, in chunks of this size. */
  const chunked = (size: number, counted = 100) =>
    bench(({ pass }) => {
      const chunk_ms = Array.from({ length: 100 / size }, (_none, at) => 5 * size * (at + 1));
      const times = { chunk_ms, first_text_ms: chunk_ms[0], last_text_ms: 500, total_ms: 500, reported: {} };
      for (const row of pass.rows)
        Object.assign(row, times, { chunk_tokens: chunk_ms.map(() => size), completion_tokens: counted });
      pass.counted_tokens = null;
    });

  it("gives the true rate where bundled tokens raised it", async () => {
    const { payload, warnings } = await buildRecord(chunked(20), options);
    expect([payload.tokSOut, warnings[0]]).toEqual([200, expect.stringContaining("says 247.50 tok/s")]);
  });

  it("gives no record where hidden tokens did", async () => {
    await expect(buildRecord(chunked(1, 180), options)).rejects.toThrow("hidden reasoning");
  });

  it("is what a submission with no seal is checked against", async () => {
    const { payload, path } = await buildRecord(chunked(1), options);
    const unsealed = { ...payload, notes: payload.notes?.replace(/ values=\w+$/, "") };
    expect(await checkRecord(path, unsealed)).toEqual([]);
    expect(await checkRecord(path, { ...unsealed, ttftMs: 1 })).toMatchObject([{ path: ["ttftMs"] }]);
    expect(await checkRecord(join(scratchDir(), "moved.json"), unsealed)).toBeNull();
  });

  it("of a campaign that truly won still gives its record", async () => {
    const dir = scratchDir();
    cpSync(join(REPO_ROOT, "fixtures/work-directories/0.1.0"), dir, { recursive: true });
    expect((await buildRecord(dir, options)).payload.notes).toContain("source=campaign");
  });
});
