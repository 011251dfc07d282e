import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { shellWord } from "@lanegate/core";
import { expect, it } from "vitest";
import { scratchDir } from "#testing/scratch";
import { scriptedServer } from "#testing/scripted-server";
import { useOwnState } from "#testing/state";
import { buildRecord, freezeCampaign, prepareCampaign, runCampaign, verifyCampaign } from "../index.js";

useOwnState();

async function prepared(compare: object) {
  const base = scratchDir();
  const small = { prompt: 40, output: 12, repeats: 1, quality_tokens: 4, quality_depth: 0, goal: "latency", hold: [] };
  const campaign = {
    lane: "test",
    profile: "quick",
    devices: "cpu",
    quantization: "F16",
    compare: { ...small, ...compare },
  };
  const [file, dir] = [join(base, "campaign.json"), join(base, "work")];
  writeFileSync(file, JSON.stringify(campaign));
  return { file, dir, status: await prepareCampaign(file, { dir }) };
}

async function run({ file, dir, status }) {
  expect(status.state, status.record.headline).toBe("prepared");
  await freezeCampaign(file, { dir });
  const { record } = await runCampaign(file, { dir });
  expect((await verifyCampaign(dir)).verdict).toBe("pass");
  return record;
}

it("proves a faster server of the same quality, and builds its record", async () => {
  const campaign = await prepared({
    control: scriptedServer("--tokenMs 100"),
    candidate: scriptedServer("--tokenMs 4 --lean 0.01"),
  });
  const record = await run(campaign);
  expect(record, record.headline).toMatchObject({ verdict: "pass", decision: { component_conclusion: "faster" } });
  const { payload } = await buildRecord(campaign.dir);
  expect(payload.tokSOut).toBeCloseTo(record.stages.at(-1).figures.record.tok_s, 1);
  expect(payload.notes).toMatch(/paired rounds.*faster: p95 latency.*quality: exact \(KL 0\.000/);
});

it("starts no candidate before the run, and records one that dies", async () => {
  const mark = join(scratchDir(), "mark");
  const candidate = `sh -c 'echo {port} >"$0"; exit 7' ${shellWord(mark)}`;
  const campaign = await prepared({ control: scriptedServer("--tokenMs 1"), candidate, quality: "off" });
  expect(existsSync(mark)).toBe(false);
  expect(await run(campaign)).toMatchObject({
    verdict: "fail",
    headline: expect.stringMatching(/candidate did not start.*exit code 7/),
  });
  await expect(buildRecord(campaign.dir)).rejects.toThrow(/did not pass/);
});
