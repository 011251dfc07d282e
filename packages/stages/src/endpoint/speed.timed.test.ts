import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { checkPayload, submitRecord } from "@lanegate/localmaxxing";
import { endpointFiguresSchema } from "@lanegate/schema";
import { beforeAll, expect, it } from "vitest";
import { demoModel, describeWithLlama } from "#testing/llama";
import { STAND_IN_KEY, standIn } from "#testing/localmaxxing";
import { useOwnState } from "#testing/state";
import { buildRecord, verifyCampaign } from "../index.js";
import { llamaLibrary, runThrough, server } from "../testing/endpoint-campaign.js";

useOwnState();

describeWithLlama("the speed gates on llama-server", () => {
  let [fast, slow] = ["", ""];
  beforeAll(async () => {
    [fast, slow] = await Promise.all([demoModel({ idleLayers: 2 }), demoModel({ idleLayers: 30 })]);
  });

  it("passes a true gain, and its record is built and submitted", { timeout: 600_000 }, async () => {
    const { dir, record, judgement, legs } = await runThrough(
      { control: server(slow), candidate: server(fast, { libraries: [llamaLibrary()] }) },
      { baseline: { record_id: "old", tokens_per_second: 1, formula: "100-events" } },
    );
    expect(record.verdict, record.headline).toBe("pass");
    expect(legs).toEqual(["A1", "B1", "B2", "A2"]);
    expect(Object.fromEntries(record.gates.map((gate) => [gate.id, gate]))).toMatchObject({
      exact: { observed: { answers: 18, by: "token ids" } },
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
});
