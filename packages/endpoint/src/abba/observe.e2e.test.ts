import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { endpointSectionSchema } from "@lanegate/schema";
import { expect, it } from "vitest";
import { demoModel, describeWithLlama, llamaCommand } from "#testing/llama";
import { scratchDir } from "#testing/scratch";
import { loopback } from "../testing/loopback.js";
import { observeAbba } from "./observe.js";
import { candidateDigest, planAbba } from "./plan.js";

/** Slow enough that an answer does not arrive in one read. */
const TIMEABLE = { idleLayers: 12 };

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
    const { plan, options, events } = await planned(
      await demoModel(TIMEABLE),
      await demoModel({ ...TIMEABLE, seed: 2 }),
    );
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

  it.each(["rehearsal", "run"] as const)(
    "finds what is wrong with the candidate's declaration before any leg of a %s",
    async (mode) => {
      const { plan, options, events } = await planned(await demoModel(), await demoModel());
      const taken = await loopback((response) => response.end());
      const faults = {
        bad_key: { api_key_env: "NOT_SET" },
        bad_url: { url: "htp://localhost:{port}" },
        port_taken: { url: taken.url },
      };
      for (const [code, fault] of Object.entries(faults)) {
        const candidate = { ...plan.candidate, server: { ...plan.candidate.server, ...fault } };
        await expect(observeAbba({ ...plan, candidate }, { ...options, mode })).rejects.toMatchObject({ code });
      }
      expect(events).toEqual([]);
    },
  );

  it("tells two folders apart that are named but not hashed", async () => {
    const { plan, options } = await planned("-", await demoModel());
    const digestWith = (folder: string) => {
      mkdirSync(join(options.baseDir, folder));
      const server = { ...plan.candidate.server, env: { PYTHONPATH: `./${folder}` } };
      return candidateDigest({ ...plan, candidate: { ...plan.candidate, server } }, options.baseDir);
    };
    expect(digestWith("a")).not.toBe(digestWith("b"));
  });

  it("knows a candidate by its settings and contents, not by its place", async () => {
    const digestOf = async (seed: number, ...flags: string[]) =>
      (await planned("-", await demoModel({ seed }), ...flags)).digest;
    const digests = [await digestOf(1), await digestOf(1), await digestOf(2), await digestOf(1, "--mlock")];
    expect(digests.map((digest) => digests.indexOf(digest))).toEqual([0, 0, 2, 3]);
  });
});
