import { readdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { scratchDir } from "#testing/scratch";
import { AXES, plant } from "../../../tools/bench/search/planted.js";
import { labelOf, search, searchThreshold } from "./index.js";

const WORLD = { shape: "hill", sampleNoise: 0.03, startNoise: 0.01, startMs: 10_000, sampleMs: 4000 };
const GRID = { axes: AXES, best: "highest" };
const ROW = { axes: { n: [1, 2, 3, 4] }, best: "highest" };
const steady = (measure) => async (request) => {
  const { score, ...rest } = measure(request.setting.n, request);
  return { scores: score ? Array(request.samples).fill(score) : [], ...rest };
};
const broken = { out: { outcome: "failed", reason: "it did not start" } };

describe("search", () => {
  it("comes within 2% of a planted optimum in 19 of 20, in a quarter of the grid's time", async () => {
    let [near, spentMs] = [0, 0];
    for (let seed = 1001; seed <= 1020; seed++) {
      const { trial, truth, now } = plant(WORLD, seed);
      const result = await search(GRID, trial, { now });
      near += truth(result.chosen) >= 0.98;
      spentMs += result.spentMs;
    }
    expect(near).toBeGreaterThanOrEqual(19);
    expect(spentMs / 20).toBeLessThan((48 * (10_000 + 30 * 4000)) / 4);
  });

  it("does not take the luckiest of equal settings for a gain", async () => {
    const { trial } = plant(WORLD, 1);
    const equal = (request) => trial({ ...request, setting: { ub: 128, threads: 4, kv: "f16" } });
    let wins = 0;
    for (let run = 0; run < 200; run++) wins += (await search({ ...ROW, tryAll: true }, equal)).conclusion === "faster";
    expect(wins).toBeLessThanOrEqual(7);
  });

  it("makes rows of failures and broken limits, and takes the first setting that runs as the baseline", async () => {
    const trial = steady((n) => (n === 1 ? broken : { score: n, figures: { memory: 10 * n } }));
    const result = await search({ ...ROW, limits: { memory: { most: 35 } } }, trial);
    expect(result).toMatchObject({ conclusion: "faster", baseline: { n: 2 }, chosen: { n: 3 } });
    expect(result.gain.median).toBeCloseTo(1.5);
    expect(result.rows.map(({ setting, outcome, reason }) => [setting.n, outcome, reason])).toEqual([
      [3, "best", null],
      [4, "over_limit", "memory is 40, over the limit of 35"],
      [2, "slower", null],
      [1, "failed", "it did not start"],
    ]);
  });

  it.each([
    ["the lowest", { best: "lowest" }, (n) => ({ score: n }), "baseline_best", { n: 1 }],
    ["nothing running", {}, () => broken, "none_fit", null],
    ["a baseline that fails", { baseline: { n: 9 } }, (n) => (n === 9 ? broken : { score: n }), "unmeasured", null],
    ["a limit on what is not measured", { limits: { memory: { most: 1 } } }, (n) => ({ score: n }), "unmeasured", null],
    ["a control inside the trial", { baseline: "paired" }, (n) => ({ score: n }), "faster", { n: 4 }],
    [
      "a leader that crashes in its confirmation",
      {},
      (n, { phase }) => (n === 4 && phase === "confirm" ? broken : { score: n }),
      "faster",
      { n: 3 },
    ],
    [
      "a lead that the confirmation does not bear out",
      {},
      (n, { phase }) => ({ score: phase === "confirm" ? 1 : n }),
      "baseline_best",
      { n: 1 },
    ],
    [
      "a baseline over a limit",
      { limits: { memory: { most: 3 } } },
      (n) => ({ score: 5 - n, figures: { memory: 5 - n } }),
      "best_within_limits",
      { n: 2 },
    ],
  ])("concludes rightly with %s", async (_name, spec, measure, conclusion, chosen) => {
    expect(await search({ ...ROW, ...spec }, steady(measure))).toMatchObject({ conclusion, chosen });
  });

  it("keeps its budget, and still confirms", async () => {
    const { trial, now } = plant(WORLD, 3);
    const result = await search(GRID, trial, { now, budgetMs: 480_000 });
    expect(now()).toBeLessThanOrEqual(480_000);
    expect(result.conclusion).toBe("faster");
    expect(result.rows.map(({ outcome }) => outcome)).toContain("untried");
  });

  it("stops a trial that outlasts the budget", async () => {
    const stall = ({ signal }) => new Promise((_resolve, reject) => signal.addEventListener("abort", reject));
    expect(await search(ROW, stall, { budgetMs: 5 })).toMatchObject({ verdict: "unknown", visits: [] });
  });

  it("resumes after a stop at any point with the same result, and repeats at most one pair", async () => {
    const trial = steady((n) => ({ score: 100 + n }));
    const whole = await search(ROW, trial);
    for (let stopAt = 1; stopAt < whole.visits.length; stopAt += 7) {
      const dir = scratchDir();
      let calls = 0;
      const mortal = (request) => (calls++ === stopAt ? Promise.reject(new Error("killed")) : trial(request));
      await expect(search(ROW, mortal, { dir })).rejects.toThrow("killed");
      const { rows, gain } = await search(ROW, mortal, { dir });
      expect({ rows, gain }).toEqual({ rows: whole.rows, gain: whole.gain });
      expect(calls).toBeLessThanOrEqual(whole.visits.length + 2);
    }
  });

  it("refuses to go on with a changed search, and loses nothing", async () => {
    const [dir, trial] = [scratchDir(), steady((n) => ({ score: n }))];
    const { visits } = await search(ROW, trial, { dir, identity: { command: "a" } });
    const changed = search({ ...ROW, axes: { n: [1, 2] } }, trial, { dir, identity: { command: "b" } });
    await expect(changed).rejects.toThrow("differs in: command, axes");
    expect(readdirSync(join(dir, "measurements"))).toHaveLength(visits.length);
  });

  it("compares parts from unequal hosts through the baseline", async () => {
    const dir = scratchDir();
    const on = (speed) => steady((n) => ({ score: speed * n }));
    await search(ROW, on(10), { dir, host: "fast", part: { index: 1, of: 2 } });
    await search(ROW, on(1), { dir, host: "slow", part: { index: 2, of: 2 } });
    const { rows, visits } = await search(ROW, on(3), { dir, host: "third" });
    expect(rows.map(({ setting }) => labelOf(setting))).toEqual(["n=4", "n=3", "n=2", "n=1"]);
    expect(visits.filter(({ phase }) => phase === "screen")).toHaveLength(6);
  });
});

describe("searchThreshold", () => {
  const probing = (holds) => async (value) => ({ verdict: holds(value) ? "pass" : "fail", reason: "", figures: {} });

  it("finds every edge from either side, in few probes", async () => {
    for (let edge = 0; edge <= 101; edge++) {
      const most = await searchThreshold(
        { want: "largest", low: 1, high: 100 },
        probing((value) => value <= edge),
      );
      const least = await searchThreshold(
        { want: "smallest", low: 1, high: 100 },
        probing((value) => value >= edge),
      );
      expect([most.value, least.value]).toEqual([Math.min(edge, 100) || null, edge > 100 ? null : Math.max(1, edge)]);
      expect(Math.max(most.probes.length, least.probes.length)).toBeLessThanOrEqual(15);
    }
  });

  it("gives up an answer that passed by luck", async () => {
    let tries = 0;
    const lucky = probing((value) => value <= 7 || (value === 8 && tries++ === 0));
    expect(await searchThreshold({ want: "largest", low: 1, high: 64 }, lucky)).toMatchObject({ value: 7, failsAt: 8 });
  });

  it("stops at a probe that cannot tell, and goes on from there later", async () => {
    const [spec, dir] = [{ want: "largest", low: 1, high: 64 }, scratchDir()];
    const blind = async (value) => ({ verdict: value < 8 ? "pass" : "unknown", reason: "", figures: {} });
    expect(await searchThreshold(spec, blind, { dir })).toMatchObject({ verdict: "unknown", value: 4 });
    const asked = [];
    await searchThreshold(
      spec,
      probing((value) => asked.push(value) && value < 10),
      { dir },
    );
    expect(asked[0]).toBe(8);
  });
});
