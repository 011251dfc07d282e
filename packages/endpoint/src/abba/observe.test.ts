import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { endpointSectionSchema } from "@lanegate/schema";
import { expect, it } from "vitest";
import { demoModel, describeWithLlama, llamaCommand } from "#testing/llama";
import { scratchDir } from "#testing/scratch";
import { observeAbba } from "./observe.js";
import { candidateDigest, planAbba } from "./plan.js";

async function planned(control: string, candidate: string, ...candidateFlags: string[]) {
  const baseDir = scratchDir();
  writeFileSync(join(baseDir, "suite.yaml"), "[a, b, c, d, e, f]");
  const section = endpointSectionSchema.parse({
    control: { command: llamaCommand(control, "{port}") },
    candidate: { command: llamaCommand(candidate, "{port}", ...candidateFlags) },
    suite: "suite.yaml",
    idle_gap: "7s",
  });
  const plan = await planAbba(section, { profile: "quick" }, { baseDir });
  const events: string[] = [];
  const options = {
    ...{ baseDir, logDir: baseDir },
    beforeCandidate: async () => void events.push("candidate"),
    idleFor: async (ms: number) => void events.push(`idle ${ms}`),
    onLeg: async ({ name }: { name: string }) => void events.push(name),
  };
  return { plan, options, events, digest: candidateDigest(plan, baseDir) };
}

describeWithLlama("observeAbba", () => {
  it("runs the control, idles, and only then announces the candidate", async () => {
    const { plan, options, events } = await planned(await demoModel(), await demoModel({ seed: 2 }));
    await observeAbba(plan, options);
    expect(events).toEqual(["A1", "idle 7000", "candidate", "B1"]);
  });

  it("never starts the candidate after a void control, or once its model has changed", async () => {
    const [model, broken] = [await demoModel(), await demoModel()];
    const drifted = await planned(model, broken);
    writeFileSync(broken, "not a model");
    await expect(observeAbba(drifted.plan, drifted.options)).rejects.toThrow(
      `changed since it was hashed: candidate file ${broken}`,
    );
    const voided = await planned(broken, model);
    await expect(observeAbba(voided.plan, voided.options)).rejects.toMatchObject({ code: "control_failed" });
    expect([...drifted.events, ...voided.events]).not.toContain("candidate");
  });

  it("knows a candidate by its settings and contents, not by its place", async () => {
    const digestOf = async (seed: number, ...flags: string[]) =>
      (await planned("-", await demoModel({ seed }), ...flags)).digest;
    const digests = [await digestOf(1), await digestOf(1), await digestOf(2), await digestOf(1, "--mlock")];
    expect(digests.map((digest) => digests.indexOf(digest))).toEqual([0, 0, 2, 3]);
  });
});
