import { readFileSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import type { EndpointBench } from "@lanegate/schema";
import { afterEach, beforeEach, describe, expect, it, vi } from "vitest";
import { REPO_ROOT } from "#testing/needs";
import { idleArcMachine } from "#testing/observer";
import { scratchDir } from "#testing/scratch";
import { buildRecord } from "./build.js";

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
