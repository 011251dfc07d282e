import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { overallVerdict } from "@lanegate/core";
import { withServer } from "@lanegate/endpoint";
import { expect, it } from "vitest";
import { demoModel, describeWithLlama, llamaCommand } from "#testing/llama";
import { REPO_ROOT } from "#testing/needs";
import { scratchDir } from "#testing/scratch";
import {
  freezeCampaign,
  kvStage,
  prepareCampaign,
  readCampaign,
  runCampaign,
  verifyCampaign,
  writeDemoModel,
} from "../index.js";

const EXAMPLE = readFileSync(join(REPO_ROOT, "apps/runner/examples/serving/campaign.yaml"), "utf8");

async function serving(yaml: string) {
  const folder = scratchDir();
  const file = join(folder, "campaign.yaml");
  writeFileSync(file, yaml);
  await writeDemoModel(join(folder, "demo.gguf"));
  return { folder, file, options: { dir: join(folder, "work"), ledgerDir: join(folder, "ledger") } };
}

it("concludes nothing from a run that no gate decided", () => {
  const stored = JSON.parse(readFileSync(join(REPO_ROOT, "fixtures/kv-run-v1/analysis.json"), "utf8"));
  const run = {
    ...kvStage.observationsSchema.parse(stored),
    stages: {},
    stopped: { cause: "interrupted", detail: "" },
  };
  const { gates, conclusion } = kvStage.judge({}, run, { mode: "run" });
  expect([overallVerdict(gates), conclusion]).toEqual(["unknown", "unmeasured"]);
});

describeWithLlama("the serving example", () => {
  it.each([
    ["256", "pass", "proven", /verify/],
    ["0", "fail", "not_proven", /--cache-ram above 0/],
  ])("with --cache-ram %s ends in a %s that verifies", async (mib, verdict, conclusion, nextAction) => {
    const { file, options } = await serving(EXAMPLE.replace("--cache-ram, 256", `--cache-ram, ${mib}`));
    await prepareCampaign(file, options);
    await freezeCampaign(file, options);
    await runCampaign(file, options);
    const { record, resultOf } = await readCampaign(options.dir);
    expect(record).toMatchObject({
      verdict,
      decision: { component_conclusion: conclusion },
      next_action: expect.stringMatching(nextAction),
    });
    expect(
      Object.values(resultOf(kvStage, "rehearsal")?.observations.stages ?? {}).flatMap(({ sent }) => sent),
    ).toHaveLength(1);
    expect((await verifyCampaign(options.dir)).verdict).toBe("pass");
  });

  it("finds in the rehearsal that the model cannot answer", async () => {
    const { file, options } = await serving(EXAMPLE.replace("answers: control", "max_output_tokens: 8"));
    expect((await prepareCampaign(file, options)).record.verdict).toBe("fail");
    await expect(freezeCampaign(file, options)).rejects.toMatchObject({ kind: "refused" });
  });

  it.each(["localhost", "127.0.0.1"])("finds a server that is up at %s, named without a scheme", async (host) => {
    const command = llamaCommand(await demoModel(), "{port}", "--parallel", "1", "--metrics");
    await withServer({ command }, {}, async ({ client }) => {
      const address = `${host}:${new URL(client.url).port}`;
      const kv = { server: { url: `${address}/v1` }, answers: "control", optional_gates: ["host_restore"] };
      const { file, options } = await serving(JSON.stringify({ lane: "a", profile: "quick", devices: "cpu", kv }));
      const { record } = await prepareCampaign(file, options);
      expect([record.verdict, record.warnings.join()]).toEqual([
        "pass",
        expect.not.stringContaining("another machine"),
      ]);
      expect((await readCampaign(options.dir)).plan?.stages[0]?.server_url).toBe(`http://${address}`);
    });
  });

  it("binds the model file", async () => {
    const { folder, file, options } = await serving(EXAMPLE);
    await prepareCampaign(file, options);
    await writeDemoModel(join(folder, "demo.gguf"), { seed: 2 });
    await expect(freezeCampaign(file, options)).rejects.toThrow(/demo\.gguf/);
  });
});
