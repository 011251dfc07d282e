import { describe, expect, it } from "vitest";
import { normalDraws, POINT, sampleOf, simulate } from "../testing/simulated-rounds.js";
import { serverDifferences } from "./flags.js";
import { looksUpTo } from "./looks.js";
import { studentBound } from "./student.js";

/** Servers whose speed differs from start to start by `noise`, the candidate's being these multiples of the control's. */
function servers(prefill: number, decode: number, noise = 0.005, draw = normalDraws(12_345)) {
  return (arm) => {
    const [p, d] = arm === "control" ? [1, 1] : [prefill, decode];
    return [sampleOf(1000 * p * Math.exp(noise * draw()), 100 * d * Math.exp(noise * draw()))];
  };
}

describe("the answer on speed", () => {
  it.each([
    ["a gain in the goal", ["prefill"], 6, 1, "pass", "faster"],
    ["a gain with no goal named", [], 6, 1, "pass", "faster"],
    ["no change", [], 1, 1, "pass", "no worse"],
    ["a loss within the margin", [], 1, 0.98, "pass", "no worse"],
    ["no change in the goal", ["decode"], 1, 1, "fail", "no worse"],
    ["a gain elsewhere than in the goal", ["decode"], 6, 1, "fail", "no worse"],
    ["a gain that costs something else", ["prefill"], 6, 0.8, "fail", "slower"],
  ])("to %s", async (_name, goals, prefill, decode, verdict, answer) => {
    const result = await simulate({ goals }, servers(prefill, decode));
    expect(result).toMatchObject({ verdict, answer, ending: "decided" });
    expect(result.rounds).toBeLessThanOrEqual(8);
  });

  it("is `cannot tell` in noise, after every round or when time is up", async () => {
    expect(await simulate({}, servers(1, 1, 0.2))).toMatchObject({
      verdict: "unknown",
      answer: "cannot tell",
      rounds: 24,
    });
    expect(await simulate({ max_time_ms: 7 * 60_000 }, servers(1, 1, 0.2))).toMatchObject({
      ending: "time",
      rounds: 6,
    });
  });

  it("needs a gain at one load, and no loss at any", async () => {
    const rules = { goals: ["decode"], points: [POINT, { ...POINT, depth: 4096 }] };
    const at = (first: number, second: number) => (arm) => [
      ...servers(1, first, 0)(arm),
      ...servers(1, second, 0)(arm),
    ];
    expect((await simulate(rules, at(1, 2))).gates[0].reason).toMatch(
      /^faster at 1 of 2 loads: decode \+100% .* at depth 4,096/,
    );
    expect(await simulate(rules, at(0.9, 2))).toMatchObject({ verdict: "fail", answer: "slower" });
  });

  it("does not take shorter answers for a lower latency, or wait for what cannot be measured", async () => {
    const short = await simulate({ goals: ["latency"] }, (arm) => [sampleOf(1000, 100, arm === "control" ? 100 : 50)]);
    expect(short).toMatchObject({ verdict: "unknown", answer: "cannot tell", rounds: 3 });
    expect((await simulate({ goals: ["energy"] }, servers(1, 1))).gates[0]).toMatchObject({
      id: "energy",
      verdict: "unknown",
    });
  });

  it("takes no gain that chunks of unknown size could explain", async () => {
    const guessed = (gain: number) => (arm) => {
      const [sample] = servers(1, gain, 0)(arm);
      if (arm === "candidate") sample.waves[0].requests[0].decode_doubt = 0.04;
      return [sample];
    };
    expect((await simulate({ goals: ["decode"] }, guessed(1.03))).answer).toBe("no worse");
    expect((await simulate({ goals: ["decode"] }, guessed(1.1))).answer).toBe("faster");
  });

  it("seldom calls an equal server slower, though every figure at every load could be", async () => {
    const [draw, points] = [normalDraws(7), [0, 1, 2, 3, 4, 5, 6, 7].map((depth) => ({ ...POINT, depth }))];
    const answers = [];
    for (let trial = 0; trial < 100; trial++) {
      const start = (arm) => points.flatMap(() => servers(1, 1, 0.2, draw)(arm));
      answers.push((await simulate({ points, rounds: 3 }, start)).answer);
    }
    expect(answers.filter((answer) => answer === "slower").length).toBeLessThanOrEqual(2);
  });

  it("calls noise a win less than once in 100, though it stops at the first", async () => {
    const draw = normalDraws(99);
    let wins = 0;
    for (let trial = 0; trial < 400; trial++) {
      const { verdict } = await simulate(
        { goals: ["decode"], hold: [], min_gain_pct: 0, rounds: 12 },
        servers(1, 1, 0.1, draw),
      );
      if (verdict === "pass") wins++;
    }
    expect(wins).toBeLessThanOrEqual(4);
  });
});

it.each([
  [0.025, 1, 12.706],
  [0.005, 2, 9.925],
  [0.001, 5, 5.893],
  [0.025, 30, 2.042],
])("has Student's bound for a tail of %d and %d degrees", (tail, degrees, bound) => {
  expect(studentBound(tail, degrees)).toBeCloseTo(bound, 3);
});

it("looks at ever wider steps, and at the last round", () => {
  expect([3, 5, 24].map(looksUpTo)).toEqual([[3], [3, 4, 5], [3, 4, 6, 8, 12, 16, 24]]);
});

it("lists the flags that differ, whatever their order and spelling", () => {
  const control = { command: "s -m a.gguf -ngl -1 --ctx=8 --mlock".split(" "), env: { A: "1" } };
  const candidate = { command: "s --ctx 8 -ngl 20 -m a.gguf -fa on".split(" "), env: { A: "2" } };
  expect(serverDifferences(control, candidate).map(Object.values)).toEqual([
    ["A", "1", "2"],
    ["-ngl", "-1", "20"],
    ["--mlock", "", null],
    ["-fa", null, "on"],
  ]);
});

it("claims nothing about the flags of a server that was already up", () => {
  expect(serverDifferences({ url: "http://a" }, { command: ["s", "-t", "1"] }).map(Object.values)).toEqual([
    ["server", "http://a", "s"],
  ]);
});
