import { describe, expect, it } from "vitest";
import { judgeAccuracy } from "./judge.js";

const worst = { index: [0, 5], got: 1.5, truth: 1.25, reference: 1.2578125, scale: 0.01 };

function figures(measure, output = {}) {
  const measures = [{ kind: "rms", error: 1, own: 0.5, floor: 1, zeros: 300, constant: 300, ...measure }];
  const counts = { elements: 8, judged: 8, unsettled: 0, differing: 1 };
  const outputs = [{ name: "out", rule: "rounding", kind: "float", ...counts, measures, worst, ...output }];
  return { truth: "float64", random: false, switches: {}, families: [{ family: "x times 128", outputs }] };
}

describe("judgeAccuracy", () => {
  it.each([
    [{ error: 2 }, "pass"],
    [{ error: 2.01 }, "fail"],
    [{ error: 6, own: 3 }, "pass"],
    [{ error: 6.1, own: 3 }, "fail"],
    [{ kind: "differing", error: 1, own: 5, floor: 0 }, "fail"],
  ])("gives %o the verdict %s", (measure, verdict) => {
    expect(judgeAccuracy(figures(measure)).verdict).toBe(verdict);
  });

  it("names the family, the element and both errors", () => {
    expect(judgeAccuracy(figures({ error: 25 })).summary).toBe(
      "on x times 128, out[0, 5] is 1.5 and should be 1.25: off by 0.25, where the reference is off by 0.0078. " +
        "Its RMS error is 25 roundings, the reference's is 0.5, and the limit is 2",
    );
  });

  it("says exact only if no bit differs", () => {
    expect([0, 1].map((differing) => judgeAccuracy(figures({}, { differing })).exact)).toEqual([true, false]);
  });

  it("does not pass what it could not judge", () => {
    expect(judgeAccuracy(figures({ error: 0 }, { judged: 0 })).verdict).toBe("unknown");
  });

  it("warns where a constant would pass", () => {
    expect(judgeAccuracy(figures({ constant: 1 })).warnings).toEqual([expect.stringContaining("one constant")]);
  });
});
