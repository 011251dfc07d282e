import { versionSchema } from "@lanegate/core";
import { campaignActionSchema } from "@lanegate/schema";
import { beforeAll, describe, expect, it, onTestFinished } from "vitest";
import { z } from "zod";
import { useOwnState } from "#testing/state";
import { verify } from "../index.js";
import { fakeLane } from "../testing/fake-lane.js";
import { fakeHarness } from "../testing/fake-stages.js";

useOwnState();

describe("evidence under a later release", () => {
  const [kernel, counters] = fakeHarness.stages;
  let dir = "";
  beforeAll(async () => {
    const lane = await fakeLane().frozen();
    ({ dir } = await lane.run());
  });

  const verdictWith = async (later) =>
    (await verify(dir, { ...fakeHarness, stages: [{ ...kernel, ...later }, counters] })).verdict;
  const judging = (change) => ({ judge: (...args) => change(kernel.judge(...args), args[2]) });
  const adding = (judged, mandatory) => ({
    ...judged,
    gates: [{ id: "new", verdict: "unknown", mandatory, observed: null, threshold: null, reason: "" }, ...judged.gates],
  });

  it("verifies when there is one more action", async () => {
    campaignActionSchema.options.push("job submission");
    onTestFinished(() => void campaignActionSchema.options.pop());
    expect(await verdictWith({})).toBe("pass");
  });

  it("verifies with the gates in another order, an optional gate more, and a figure more", async () => {
    expect(await verdictWith(judging((judged) => ({ ...judged, gates: judged.gates.toReversed() })))).toBe("pass");
    expect(await verdictWith(judging((judged) => adding(judged, false)))).toBe("pass");
    expect(await verdictWith(judging((judged) => ({ ...judged, figures: { ...judged.figures, a: 1 } })))).toBe("pass");
  });

  it("verifies with a mandatory gate more only if the judge keeps it from older evidence", async () => {
    expect(await verdictWith(judging((judged) => adding(judged, true)))).toBe("fail");
    const versioned = judging((judged, { version }) => (version >= 2 ? adding(judged, true) : judged));
    expect(await verdictWith({ ...versioned, judgeVersion: 2 })).toBe("pass");
  });

  it("fails where a stored gate or figure no longer follows", async () => {
    expect(await verdictWith(judging((judged) => ({ ...judged, gates: judged.gates.slice(1) })))).toBe("fail");
    expect(await verdictWith(judging((judged) => ({ ...judged, figures: { saving_ms: 6 } })))).toBe("fail");
  });

  it("verifies when a stage upgrades its plan as it reads it", async () => {
    const second = z.object({ schema_version: versionSchema(2), least_saving_us: z.number() });
    const first = z
      .object({ least_saving_ms: z.number() })
      .transform((plan) => ({ schema_version: 2, least_saving_us: plan.least_saving_ms * 1000 }));
    const judge = (plan, ...rest) => kernel.judge({ least_saving_ms: plan.least_saving_us / 1000 }, ...rest);
    expect(await verdictWith({ planSchema: z.union([second, first]), judge })).toBe("pass");
  });
});

it("reads every version that a format has had, and names a newer one", () => {
  const version = versionSchema(1, 2);
  expect([1, 2].map((each) => version.parse(each))).toEqual([1, 2]);
  expect(version.safeParse(3).error.issues[0].message).toMatch(/is 3, a format newer/);
});
