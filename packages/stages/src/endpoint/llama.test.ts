import { copyFileSync, mkdirSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { benchEndpoint, withServer } from "@lanegate/endpoint";
import { checkPayload, submitRecord } from "@lanegate/localmaxxing";
import { endpointFiguresSchema } from "@lanegate/schema";
import { findProgram } from "@lanegate/schema/host";
import { beforeAll, expect, it, vi } from "vitest";
import { demoModel, describeWithLlama, llamaCommand } from "#testing/llama";
import { STAND_IN_KEY, standIn } from "#testing/localmaxxing";
import { scratchDir } from "#testing/scratch";
import {
  buildRecord,
  endpointStage,
  freezeCampaign,
  prepareCampaign,
  readCampaign,
  runCampaign,
  verifyCampaign,
} from "../index.js";

const server = (model: string, more: object = {}) => ({ command: llamaCommand(model, "{port}", "--metrics"), ...more });
const SHORT_SUITE = ["a", "b", "c", "d", "e", "f"].map((id) => ({ id, class: id, prompt: `Say ${id}.` }));

/** The standard suite is long to prefill, so only the passing campaign uses it. */
function writeCampaign(endpoint: object, top: object = {}): { file: string; dir: string } {
  const base = scratchDir();
  writeFileSync(join(base, "suite.json"), JSON.stringify(SHORT_SUITE));
  const section = { suite: "suite.json", idle_gap: 0, max_tokens: 100, ...endpoint };
  writeFileSync(
    join(base, "campaign.json"),
    JSON.stringify({ lane: "test", profile: "quick", devices: "cpu", endpoint: section, ...top }),
  );
  return { file: join(base, "campaign.json"), dir: join(base, "work") };
}

async function runThrough(endpoint: object, top: object = {}) {
  const { file, dir } = writeCampaign(endpoint, top);
  const prepared = await prepareCampaign(file, { dir });
  expect(prepared.state, prepared.record.headline).toBe("prepared");
  await freezeCampaign(file, { dir });
  const { record } = await runCampaign(file, { dir });
  const stage = (await readCampaign(dir)).resultOf(endpointStage);
  expect((await verifyCampaign(dir)).verdict).toBe("pass");
  return { dir, record, judgement: stage?.judgement, legs: stage?.observations.legs.map(({ name }) => name) };
}

describeWithLlama("the endpoint stage on llama-server", () => {
  let [fast, slow, other, library] = ["", "", "", ""];
  beforeAll(async () => {
    vi.stubEnv("XDG_STATE_HOME", scratchDir());
    [fast, slow, other] = await Promise.all([
      demoModel({ idleLayers: 6 }),
      demoModel({ idleLayers: 62 }),
      demoModel({ seed: 2, idleLayers: 6 }),
    ]);
    library = join(dirname(realpathSync(findProgram("llama-server") ?? "")), "../lib/libllama.so");
  });

  it("passes a true gain, and its record is built and submitted", { timeout: 600_000 }, async () => {
    const { dir, record, judgement, legs } = await runThrough(
      { suite: undefined, control: server(slow), candidate: server(fast, { libraries: [library] }) },
      { baseline: { record_id: "old", tokens_per_second: 1, formula: "100-events" } },
    );
    expect(record.verdict, record.headline).toBe("pass");
    expect(legs).toEqual(["A1", "B1", "B2", "A2"]);
    expect(Object.fromEntries(record.gates.map((gate) => [gate.id, gate]))).toMatchObject({
      exact: { observed: { answers: 39, by: "token ids" } },
      libraries: { verdict: "pass", observed: 2 },
      accounting: { verdict: "pass" },
      standing_record: { threshold: 0.99 },
    });

    const { payload } = await buildRecord(dir);
    const rates = endpointFiguresSchema.parse(judgement?.figures).legs.map(({ tok_s }) => tok_s ?? 0);
    expect(payload).toMatchObject({
      tokSOut: Math.min(...rates.slice(1, 3)),
      engineName: "llama.cpp",
      hardware: { hwClass: "CPU_ONLY" },
    });
    expect(payload.notes).toContain(`evidence=sha256:${(await verifyCampaign(dir)).journalSha256}`);
    expect(payload.notes).toContain("lanegate-random-weights");
    expect(checkPayload(payload)).toMatchObject({ faults: [], warnings: [] });
    const service = await standIn();
    await submitRecord(payload, { apiUrl: service.url, apiKey: STAND_IN_KEY, confirm: () => true });
    expect(service.runs).toHaveLength(1);

    writeFileSync(join(dir, "evidence/added.txt"), "");
    await expect(buildRecord(dir)).rejects.toThrow("the evidence is not intact");
  });

  it("fails the same two swapped, after the first pair", async () => {
    const { dir, record, legs } = await runThrough({ control: server(fast), candidate: server(slow) });
    expect([record.verdict, legs]).toEqual(["fail", ["A1", "B1"]]);
    expect(record.gates.filter(({ verdict }) => verdict === "fail").map(({ id }) => id)).toEqual([
      "pair1_headline",
      "pair1_prompts_won",
      "pair1_median_change",
    ]);
    await expect(buildRecord(dir)).rejects.toThrow("did not pass");
  });

  it("fails two different models on exactness, also against a teacher", async () => {
    const teacher = scratchDir();
    await withServer(server(fast), {}, ({ client }) =>
      benchEndpoint(client.url, { prompts: SHORT_SUITE, maxTokens: 120, outDir: teacher }),
    );
    const { record, judgement } = await runThrough({ control: server(fast), candidate: server(other), teacher });
    expect(judgement).toMatchObject({
      conclusion: "inexact",
      headline: expect.stringMatching(/6 of 12 answers differ; a first diverges at token \d/),
    });
    expect(record.gates.find(({ id }) => id === "exact")?.verdict).toBe("fail");
  });

  it("records a candidate that does not start, which no rehearsal loaded", async () => {
    const mark = join(scratchDir(), "mark");
    const { record, judgement } = await runThrough({
      control: server(fast),
      candidate: { command: ["sh", "-c", 'echo {port} >>"$0"; exit 7', mark] },
    });
    expect([record.verdict, judgement?.conclusion]).toEqual(["fail", "candidate_failed"]);
    expect(readFileSync(mark, "utf8")).toMatch(/^\d+\n$/);
  });

  it("finds in a smoke start that the patched library was not the one loaded", async () => {
    const build = join(scratchDir(), "build");
    mkdirSync(build);
    copyFileSync(library, join(build, "libllama.so"));
    writeFileSync(join(build, "libllama.so"), "patch", { flag: "a" });
    const { file, dir } = writeCampaign({
      control: server(fast),
      candidate: server(fast, { libraries: [join(build, "libllama.so")] }),
    });
    const { state, record } = await prepareCampaign(file, { dir, smoke: true });
    expect(state).toBe("unprepared");
    expect(record.headline).toMatch(/did not load .*build\/libllama.so; it mapped .*lib\/libllama.so\S* instead/);
  });
});
