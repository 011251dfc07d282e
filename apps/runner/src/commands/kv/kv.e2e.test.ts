import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { withServer } from "@lanegate/endpoint";
import { expect, it } from "vitest";
import { lanegate } from "#testing/cli";
import { demoModel, describeWithLlama, llamaCommand } from "#testing/llama";
import { describeWithShared, REPO_ROOT, sharedPath } from "#testing/needs";
import { scratchDir } from "#testing/scratch";

const STORED = join(REPO_ROOT, "fixtures/kv-run-v1");

it("judges a run stored in format 1 as it was judged then", async () => {
  const { code, stdout } = await lanegate(["kv", "judge", STORED, "--json"]);
  const withoutWords = ({ gates }: { gates: object[] }) => gates.map((gate) => ({ ...gate, reason: "" }));
  expect(code).toBe(0);
  expect(withoutWords(JSON.parse(stdout))).toEqual(
    withoutWords(JSON.parse(readFileSync(join(STORED, "analysis.json"), "utf8"))),
  );
});

it.each([
  [["--pool-tokens", "100"], "the pool of 100 that was given; the server itself reports"],
  [["--min-cached-tokens", "50000"], "No branch can reuse that much"],
])("says when %j is at odds with the evidence", async (flags, words) => {
  expect((await lanegate(["kv", "judge", STORED, ...flags])).stdout).toContain(words);
});

it("refuses a newer format", async () => {
  const file = join(scratchDir(), "analysis.json");
  writeFileSync(
    file,
    readFileSync(join(STORED, "analysis.json"), "utf8").replace('"schema_version": 1', '"schema_version": 3'),
  );
  expect(await lanegate(["kv", "judge", file])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("upgrade Lanegate"),
  });
});

describeWithShared("kv judge", () => {
  it("fails a lab's published run, with the next step", async () => {
    const { code, stdout } = await lanegate([
      "kv",
      "judge",
      sharedPath("seeds/002_f658f34b47873465.txt"),
      "--pool-tokens",
      "282,112",
    ]);
    expect([code, stdout]).toEqual([1, expect.stringMatching(/^FAIL .*Next: .*--boundary explicit/s)]);
  });
});

describeWithLlama("kv run", () => {
  it("shows its plan, runs it, and leaves evidence that validates", async () => {
    const cwd = scratchDir();
    const command = llamaCommand(await demoModel(), "{port}", "--parallel", "1", "--metrics");
    await withServer({ command }, { logPath: join(cwd, "server.log") }, async ({ client }) => {
      const run = (...flags: string[]) =>
        lanegate(
          ["kv", "run", "--url", `${client.url}/v1/`, "--server-log", "server.log", "--answers", "control", ...flags],
          { cwd },
        );
      expect((await run("--plan-only")).stdout).toContain("pool of 2,048 tokens");
      expect(await run("--optional", "restore")).toMatchObject({
        code: 2,
        stderr: expect.stringContaining("host_restore"),
      });
      expect((await client.get("/metrics")).text).toContain("\nllamacpp:prompt_tokens_total 0\n");

      const { code, stdout } = await run("--out", "out", "--json");
      expect([code, JSON.parse(stdout).verdict]).toEqual([0, "pass"]);
    });
    expect((await lanegate(["validate", "out/analysis.json"], { cwd })).code).toBe(0);
  });
});
