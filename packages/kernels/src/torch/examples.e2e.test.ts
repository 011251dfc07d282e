import { cpSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { lanegate } from "#testing/cli";
import { REPO_ROOT } from "#testing/needs";
import { scratchDir } from "#testing/scratch";
import { scriptedClockEnv } from "#testing/scripted-clock";
import { describeWithPython } from "./testing/python.js";

describeWithPython(["torch"], "the RMS-norm example", () => {
  it("goes from `prepare` to `verify` as written", { timeout: 900_000 }, async () => {
    const cwd = scratchDir();
    cpSync(join(REPO_ROOT, "apps/runner/examples/rms-norm"), cwd, { recursive: true });
    const env = scriptedClockEnv(/"per_head\W/);
    const step = async (...args: string[]) => JSON.parse((await lanegate([...args, "--json"], { cwd, env })).stdout);
    expect(await step("prepare", "campaign.yaml", "--dir", "work")).toMatchObject({ verdict: "pass" });
    expect(await step("freeze", "campaign.yaml", "--dir", "work")).toMatchObject({ verdict: "pass" });
    const { gates } = await step("run", "campaign.yaml", "--dir", "work");
    expect(gates).toContainEqual(expect.objectContaining({ id: "exact_while_timed", verdict: "pass" }));
    expect(gates.filter(({ verdict }) => verdict !== "pass")).toEqual([]);
    expect(await step("verify", "work")).toMatchObject({ verdict: "pass" });
  });
});
