import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Ajv } from "ajv";
import { describe, expect, it } from "vitest";
import { parse } from "yaml";
import { json, lanegate } from "#testing/cli";
import { describeWithLlama } from "#testing/llama";
import { describeNeeding, REPO_ROOT } from "#testing/needs";
import { scratchDir } from "#testing/scratch";
import { TEMPLATES } from "./catalogue.js";
import { LONG, runTemplate, SLOW_CONTROL, unpassed } from "./testing/commands.js";

const EXAMPLES = join(REPO_ROOT, "apps/runner/examples");

function expectPass(outcome) {
  expect(unpassed(outcome)).toEqual([]);
  expect(outcome).toMatchObject({ code: 0, verdict: "pass" });
}

describe("demo", () => {
  it("takes the sharded gather from start to end, and leaves evidence that verifies", LONG, async () => {
    const cwd = scratchDir();
    const outcome = await json(["demo"], { cwd, env: { ...SLOW_CONTROL, XDG_STATE_HOME: join(cwd, "state") } });
    expectPass(outcome);
    expect(outcome.headline).toMatch(/\dx the speed of control \(\d+% interval/);
    expect(outcome.record).toMatchObject({ profile: "quick", packet_spent: true, fixture: { epochs: 288 } });
    expect(readdirSync(join(cwd, "lanegate-demo/demo-ledger"))).not.toEqual([]);
    expect(existsSync(join(cwd, "state/lanegate/ledger"))).toBe(false);
    expect(readFileSync(outcome.report.markdown, "utf8")).toContain("Paired block times");
    expect(await json(["verify", "lanegate-demo"], { cwd })).toMatchObject({ code: 0 });
    expect(await json(["validate", "lanegate-demo/record.json"], { cwd })).toMatchObject({ code: 0 });
  });

  it("leaves a user's own campaign alone", async () => {
    const dir = scratchDir();
    writeFileSync(join(dir, "campaign.yaml"), "mine");
    expect(await json(["demo", "--dir", dir])).toMatchObject({ code: 2, error: { code: "file_exists" } });
    expect(await json(["init", dir])).toMatchObject({ code: 2, error: { code: "file_exists" } });
    expect(readdirSync(dir)).toEqual(["campaign.yaml"]);
    expect(readFileSync(join(dir, "campaign.yaml"), "utf8")).toBe("mine");
  });

  it("says how to get llama-server", async () => {
    const outcome = await json(["demo", "full"], { cwd: scratchDir(), env: { PATH: scratchDir() } });
    expect(outcome).toMatchObject({ code: 3, error: { message: expect.stringContaining("conda-forge") } });
  });
});

describeWithLlama("demo serving", () => {
  it("runs again in the same folder, and keeps the earlier evidence", LONG, async () => {
    const dir = scratchDir();
    for (let turn = 0; turn < 2; turn++) {
      expect(await json(["demo", "serving", "--dir", dir])).toMatchObject({ code: 0, verdict: "pass" });
    }
    expect(await json(["verify", join(dir, "earlier/1")])).toMatchObject({ code: 0 });
  });
});

describe("init", () => {
  it("runs the kernel template as written", LONG, async () => expectPass(await runTemplate("kernel")));

  it.each(Object.keys(TEMPLATES))("writes a %s campaign that is valid", async (template) => {
    const { campaign } = await json(["init", join(scratchDir(), "new"), "--template", template]);
    expect(await json(["validate", campaign])).toMatchObject({ code: 0, gates: [{ reason: "a valid campaign file" }] });
  });

  it("writes a JSON Schema that takes every example, and refuses a typo", async () => {
    const dir = scratchDir();
    await lanegate(["init", dir]);
    const accepts = new Ajv({ strict: false }).compile(
      JSON.parse(readFileSync(join(dir, "campaign.schema.json"), "utf8")),
    );
    const files = readdirSync(EXAMPLES).map((name) => join(EXAMPLES, name, "campaign.yaml"));
    for (const file of files)
      expect([file, accepts(parse(readFileSync(file, "utf8"))) || accepts.errors]).toEqual([file, true]);
    expect(await json(["validate", ...files])).toMatchObject({ code: 0 });
    expect(accepts({ lane: "x", kernel: { candidate: "tuned", corpus: { topK: 4 } } })).toBe(false);
  });
});

describeNeeding("PyTorch in LANEGATE_PYTHON", Boolean(process.env.LANEGATE_PYTHON), "init with PyTorch", () => {
  it("runs the torch template as written", LONG, async () => expectPass(await runTemplate("torch")));
});
