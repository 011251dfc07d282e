import { cpSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { lanegate } from "#testing/cli";
import { REPO_ROOT } from "#testing/needs";
import { scratchDir } from "#testing/scratch";
import { describeWithPython } from "./testing/python.js";

describeWithPython(["torch"], "the PyTorch examples, as written", () => {
  it.each([
    ["torch-gather", "calls/A2-B2@0"],
    ["rms-norm", "exact"],
  ])(
    "%s goes from `prepare` to `verify`",
    async (name, gate) => {
      const cwd = scratchDir();
      cpSync(join(REPO_ROOT, "apps/runner/examples", name), cwd, { recursive: true });
      const step = async (...args: string[]) => JSON.parse((await lanegate([...args, "--json"], { cwd })).stdout);
      expect(await step("prepare", "campaign.yaml", "--dir", "work")).toMatchObject({ verdict: "pass" });
      expect(await step("freeze", "campaign.yaml", "--dir", "work")).toMatchObject({ verdict: "pass" });
      const { gates } = await step("run", "campaign.yaml", "--dir", "work");
      // A busy machine may cost the candidate its blocks, and Phase B with them; nothing else may go wrong.
      const failed = gates.filter(({ mandatory, verdict }) => mandatory && verdict !== "pass").map(({ id }) => id);
      expect(failed.filter((id) => id !== "block_wins")).toEqual([]);
      if (failed.length === 0) expect(gates.map(({ id }) => id)).toContain(gate);
      expect(await step("verify", "work")).toMatchObject({ verdict: "pass" });
    },
    900_000,
  );
});
