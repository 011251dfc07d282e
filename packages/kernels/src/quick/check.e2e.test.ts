import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { corpusSpec } from "@lanegate/fixtures";
import { describe, expect, it } from "vitest";
import { scratchDir } from "#testing/scratch";
import { blindSpotsOf } from "../judge/blind-spots.js";
import { EXAMPLES, faulty, idsOf, small, WHERE } from "../testing/lane.js";
import { checkKernel } from "./check.js";

describe("check", () => {
  it("counts the wrong values of all epochs, and explains the first", async () => {
    const result = await checkKernel(small({ candidate: faulty({ WRONG_AFTER: 4 }) }), WHERE);
    expect(idsOf(result, "fail")).toEqual(["exact"]);
    expect(result.mismatches[0]).toMatchObject({
      trial: 2,
      index: [0, 0],
      differing_values: 1,
      differing_values_in_all: 14,
    });
  });

  it("warns of NaN bits on which a campaign would fail", async () => {
    const result = await checkKernel(small({ candidate: faulty({ NAN_BITS: 0x7fff }) }), {
      ...WHERE,
      withControl: true,
    });
    expect([result.verdict, result.warnings.filter((text) => !text.startsWith("not tried"))]).toEqual([
      "pass",
      [expect.stringContaining("`nan: class`"), expect.stringContaining("16 epochs cannot hold every witness")],
    ]);
    const set = small({ candidate: faulty({ NAN_BITS: 0x7fff }), nan: "class" });
    expect((await checkKernel(set, { ...WHERE, withControl: true })).warnings.join()).not.toContain("`nan: class`");
  });

  it.each([
    [{}, {}, []],
    [{ recipe: "laguna-m8-v1" }, {}, ["cannot see a fused multiply-add"]],
    [{ epochs: 8 }, {}, ["8 epochs cannot hold every witness"]],
    [{}, { scale: 3 }, []],
    [{}, { scale: 3, op: "gather-finalize" }, ["for the scale 2.5, so it may miss a wrong rounding at 3"]],
  ])("says what a pass on the corpus %j does not show of %j", (corpus, gather, words) => {
    const plan = {
      gather: { op: "gather", scale: 2.5, ...gather },
      workload: { identity: { spec: corpusSpec(corpus) } },
    };
    expect(blindSpotsOf(plan)).toEqual(words.map((each) => expect.stringContaining(each)));
  });

  it("does not take one wrong value for proof of a cause", async () => {
    const corpus = { tokens: 2, topk: 10, hidden: 1, epochs: 64 };
    const kernel = join(scratchDir(), "fused.c");
    const source = readFileSync(join(EXAMPLES, "gather.c"), "utf8");
    writeFileSync(
      kernel,
      source.replace(
        /sum\[at\] \+= (.*) \* (.*);/,
        "sum[at] = slot == 7 ? __builtin_fmaf($1, $2, sum[at]) : sum[at] + $1 * $2;",
      ),
    );
    const { diagnoses } = await checkKernel(small({ candidate: kernel, corpus }), WHERE);
    expect(diagnoses[0].slice(1, -1)).toEqual([
      expect.stringMatching(/^too few wrong values to tell the cause: \d+ faults/),
    ]);
  });
});
