import { overallVerdict } from "@lanegate/core";
import {
  type KernelObservations,
  type KernelPlan,
  kernelFiguresSchema,
  kernelObservationsSchema,
  kernelPlanSchema,
} from "@lanegate/schema";
import { beforeAll, describe, expect, it } from "vitest";
import { floorWarnings } from "../quick/limits.js";
import { idsOf, phaseA } from "../testing/lane.js";
import { judgePhaseA } from "./judge.js";
import { limitWarnings } from "./limits.js";

type Legs = [a1: number, b1: number, b2: number, a2: number];
const OTHER = "f".repeat(64);

let plan: KernelPlan;
let shortcuts: KernelPlan["shortcuts"];
let real: KernelObservations;

beforeAll(async () => {
  const result = await phaseA({ candidate: "sharded", timing: { calls: 2, cycles: 4 }, min_saving: "0.08ms" });
  // As `verify` meets them.
  ({ shortcuts, ...plan } = kernelPlanSchema.parse(JSON.parse(JSON.stringify(result.plan))));
  real = kernelObservationsSchema.parse(JSON.parse(JSON.stringify(result.observations)));
});

/** The real card with other times, given for one cycle. */
function cardTimed(legsOf: (block: number) => Legs, id = "0") {
  const card = structuredClone(real.cards[0]) as KernelObservations["cards"][number];
  for (const [block, { control, candidate }] of card.timing.entries()) {
    const looks = [control[0], candidate[0], candidate[1], control[1]];
    for (const [at, ms] of legsOf(block).entries())
      Object.assign(looks[at] ?? {}, { elapsed_ms: ms * plan.timing.cycles });
  }
  return { ...card, id, fresh: undefined };
}

const judge = (cards: KernelObservations["cards"], changed: Partial<KernelPlan> = {}, mode?: "rehearsal") =>
  judgePhaseA({ ...plan, ...changed }, { schema_version: 1, cards }, mode);
const FASTER = (): Legs => [1, 0.5, 0.5, 1];
const twoCards = () => ({ cards: ["0", "1"].flatMap((id) => plan.cards.map((card) => ({ ...card, id }))) });

describe("the speed rule", () => {
  it.each([
    [28, "faster"],
    [27, "not_faster"],
  ])("with %i wins of 31 concludes %s; a tie is no win", (wins, conclusion) => {
    expect(judge([cardTimed((block) => (block < wins ? FASTER() : [1, 1, 1, 1]))]).conclusion).toBe(conclusion);
  });

  it.each([
    [0.919, undefined, "faster"],
    [0.921, undefined, "not_faster"],
    [0.979, 2, "faster"],
    [0.981, 2, "not_faster"],
    [1.01, 2, "slower"],
  ])("with %f ms against 1 ms and a least saving of %s percent concludes %s", (ms, percent, conclusion) => {
    const timing = percent ? { ...plan.timing, min_saving: { unit: "percent" as const, value: percent } } : plan.timing;
    expect(judge([cardTimed(() => [1, ms, ms, 1])], { timing }).conclusion).toBe(conclusion);
  });

  it("says no more and no less than the interval shows", () => {
    const short = { ...cardTimed(FASTER), timing: cardTimed(FASTER).timing.slice(0, 5) };
    expect(judge([short], { timing: { ...plan.timing, blocks: 5, min_wins: 5 } }).headline).toContain("too few blocks");
    const lax = { timing: { ...plan.timing, min_wins: 16 } };
    expect(judge([cardTimed((block) => (block < 17 ? FASTER() : [1, 2, 2, 1]))], lax).headline).toContain(
      "inside the noise",
    );
    expect(judge([cardTimed(() => [0.05, 0.01, 0.01, 0.05])]).headline).toContain(
      "faster, but by less than `min_saving`",
    );
  });

  it("gives the paired median with its interval", () => {
    const figures = kernelFiguresSchema.parse(judge([cardTimed((block) => [1 + block, 1, 1, 3 + block])]).figures);
    expect(figures.cards[0]?.timing).toMatchObject({
      saving_ms: { median: 16, low: 10, high: 22 },
      ratio: { median: 17 },
    });
  });

  it("flags drift and order effects, and nothing in steady times", () => {
    expect(judge([cardTimed(FASTER)]).warnings).toEqual([]);
    expect(judge([cardTimed((block) => FASTER().map((ms) => ms * (1 + block / 100)) as Legs)]).warnings).toEqual([
      expect.stringMatching(/^drift: .* slower/),
    ]);
    expect(judge([cardTimed(() => [1, 0.5, 0.4, 1])]).warnings).toEqual([
      expect.stringMatching(/^order effect: the candidate ran 20.0% faster/),
    ]);
  });

  it("has finite figures when the clock reads 0", () => {
    expect(() => kernelFiguresSchema.parse(judge([cardTimed(() => [0, 0, 0, 0])]).figures)).not.toThrow();
  });
});

describe("on new values", () => {
  /** Each block's first and second looks, given for one cycle. */
  const judgeFresh = (looksOf: (block: number) => Legs, count = 12) => {
    const { fresh } = real.cards[0];
    const blocks = Array.from({ length: count }, (_, block) => {
      const trial = structuredClone(fresh.blocks[0]);
      const looks = [trial.control[0], trial.candidate[0], trial.candidate[1], trial.control[1]];
      for (const [at, ms] of looksOf(block).entries()) looks[at].elapsed_ms = (ms * fresh.calls) / plan.timing.calls;
      return trial;
    });
    return judge([{ ...cardTimed(() => [1, 0.1, 0.1, 1]), fresh: { ...fresh, blocks } }], { shortcuts });
  };

  it.each([
    ["the same gain", () => [1, 0.1, 0.1, 1], "faster", /and faster; [^;]*$/],
    ["the same saving behind a fixed cost", () => [3, 2.1, 2.1, 3], "faster", /but only 1.43x on new values$/],
    ["a smaller gain that stands alone", () => [1, 0.8, 0.8, 1], "faster", /but only 1.25x on new values$/],
    ["no gain", () => [1, 1, 1, 1], "not_faster", /not really faster: the gain is gone/],
    ["a gain inside the noise", (block) => [1, block % 4 ? 0.8 : 1.2, 1, 1], "not_faster", /the gain is gone/],
    ["a real gain, and far more at second sight", () => [1, 0.5, 0.1, 1], "not_faster", /remembers answers/],
  ])("with %s", (_name, looksOf, conclusion, headline) => {
    expect(judgeFresh(looksOf)).toMatchObject({ conclusion, headline: expect.stringMatching(headline) });
  });

  it("too few blocks are no pass", () => {
    expect(idsOf(judgeFresh(FASTER, 11), "unknown")).toEqual(["exact_on_new_values", "new_values"]);
  });

  it("a wrong output is not exact", () => {
    const card = { ...cardTimed(FASTER), fresh: structuredClone(real.cards[0].fresh) };
    card.fresh.blocks[3].candidate[0].values_sha256 = OTHER;
    expect(judge([card], { shortcuts })).toMatchObject({ conclusion: "inexact", figures: { exact: false } });
  });
});

describe("the device's limits", () => {
  it("are never beaten quietly", () => {
    const cold = { calls: 2, blocks: [{ control_ms: 1, candidate_ms: 0.1 }] };
    const inputBytes = 2 * (12 * 37 * 2 + 12 * 4 + 12 * 4);
    const warningsAt = (cyclesPerMs: number) => {
      const limits = { peak_bytes_per_second: 1000 * inputBytes * cyclesPerMs };
      return judge([{ ...cardTimed(() => [1, 1, 1, 1]), fresh: { ...real.cards[0].fresh, cold }, limits }]).warnings;
    };
    expect(warningsAt(10)).toEqual([]);
    expect(warningsAt(5)).toEqual([
      expect.stringContaining("candidate is faster than memory allows (200% of the peak"),
    ]);
  });

  it("include its arithmetic, with room for narrower types", () => {
    const warningsAt = (flops: number) => {
      const card = { ...real.cards[0], fresh: undefined, limits: { peak_flops_per_second: 2000 } };
      const counted = { ...plan, problem: { cases: [{ work: { bytes: 0, touched_bytes: 0, flops } }] } };
      return limitWarnings(counted, card, { control_ms: 10, candidate_ms: 1 });
    };
    expect(warningsAt(2)).toEqual([]);
    expect(warningsAt(3)).toEqual([expect.stringContaining("candidate is faster than arithmetic allows (300% of")]);
  });

  it("include the launches, which may hide a kernel", () => {
    const warningsAt = (launch_floor_ms: number) =>
      floorWarnings(plan, { id: "0", warm: { control_ms: 1, candidate_ms: 0.1 }, launch_floor_ms });
    expect(warningsAt(0.05)).toEqual([]);
    expect(warningsAt(0.09)).toEqual([expect.stringContaining("launch overhead hides the candidate")]);
  });
});

describe("stored digests", () => {
  it.each(["pre_timing", "timing", "post_timing"] as const)("decide exactness in %s", (phase) => {
    const card = cardTimed(FASTER);
    Object.assign(card[phase].at(-1)?.candidate[1] ?? {}, { bits_sha256: OTHER, values_sha256: OTHER });
    expect(judge([card])).toMatchObject({ conclusion: "inexact", figures: { exact: false } });
  });

  it.each(["pre_timing", "timing", "post_timing"] as const)("that are missing from %s are no pass", (phase) => {
    const card = cardTimed(FASTER);
    card[phase].pop();
    expect([overallVerdict(judge([card]).gates), judge([card]).conclusion]).toEqual(["unknown", "unmeasured"]);
  });

  it("within a tolerance are never called exact", () => {
    const card = cardTimed(FASTER);
    for (const trial of [...card.pre_timing, ...card.timing, ...card.post_timing]) {
      Object.assign(trial, { oracle_sha256: null, max_ulp: 2 });
      for (const look of trial.candidate) Object.assign(look, { bits_sha256: OTHER, values_sha256: OTHER });
    }
    const within = (ulp_tolerance: number) =>
      judge([card], { exactness: { reference: "control", nan: "bits", ulp_tolerance } });
    expect(within(2)).toMatchObject({ conclusion: "faster", figures: { exact: false } });
    expect(JSON.stringify([within(2).gates, within(2).headline])).not.toContain("exact");
    expect(within(1).conclusion).toBe("inexact");
  });
});

describe("a fault of the machine", () => {
  const SLOWER = (): Legs => [1, 2, 2, 1];

  it.each([
    ["control", "crash"],
    ["candidate", "stopped"],
    ["candidate", "protocol"],
  ] as const)("(%s, %s) is unmeasured, never slower", (arm, kind) => {
    const fault = { arm, kind, loading_begun: true, when: "in epoch 9", message: "went away" };
    const judgement = judge([{ ...cardTimed(SLOWER), fault }]);
    expect([overallVerdict(judgement.gates), judgement.conclusion]).toEqual(["unknown", "unmeasured"]);
  });

  it("includes other bytes or another card than were planned", () => {
    const [bytes, device] = [cardTimed(FASTER), cardTimed(FASTER)];
    Object.assign(bytes.candidate ?? {}, { loaded: { addon: OTHER } });
    Object.assign(device.control?.device ?? {}, { pci: "0000:3b:00.0" });
    for (const card of [bytes, device])
      expect(idsOf(judge([card]), "unknown")).toEqual(["identity", "block_wins", "median_saving"]);
  });
});

describe("several cards", () => {
  it("are not rescued by an average", () => {
    const judgement = judge([cardTimed(() => [9, 1, 1, 9]), cardTimed(() => [1, 0.99, 0.99, 1], "1")], twoCards());
    expect(judgement.conclusion).toBe("not_faster");
    expect(judgement.headline).toMatch(/^1\.010x/);
  });

  it("lead with the lowest ratio, though another card saves less time", () => {
    const { headline } = judge([cardTimed(() => [1, 0.1, 0.1, 1]), cardTimed(() => [8, 4, 4, 8], "1")], twoCards());
    expect(headline).toMatch(/^2\.00x .* and faster/);
  });

  it("must give the same outputs, even where each agrees with its own control", () => {
    const cards = [cardTimed(FASTER), cardTimed(FASTER, "1")];
    const { control = [], candidate = [] } = cards[1]?.post_timing[0] ?? {};
    for (const look of [...control, ...candidate]) Object.assign(look, { bits_sha256: OTHER, values_sha256: OTHER });
    Object.assign(cards[1]?.post_timing[0] ?? {}, { oracle_sha256: null });
    expect(
      idsOf(judge(cards, { ...twoCards(), exactness: { ...plan.exactness, reference: "control" } }), "fail"),
    ).toEqual(["cards_agree"]);
  });
});

describe("a rehearsal", () => {
  it("passes whatever the speed, and warns only when the threshold drowns in noise", () => {
    const rehearse = (noiseMs: number) =>
      judge([cardTimed((block) => [1, 1 + noiseMs * ((block % 3) - 1), 1, 1])], {}, "rehearsal");
    expect(overallVerdict(rehearse(0.5).gates)).toBe("pass");
    expect(rehearse(0.5).figures).toMatchObject({ noise_floor_ms: 0.25 });
    expect(rehearse(0.5).warnings?.[0]).toContain("80 µs cannot be told from noise");
    expect(rehearse(0.01).warnings).toEqual([]);
  });

  it("warns of a kernel that races itself", () => {
    const { warnings } = judge([cardTimed(() => [1, 1, 1, 1])], { candidate: plan.control }, "rehearsal");
    expect(warnings).toEqual(["the candidate is the same kernel as the control"]);
  });

  it("warns when the least saving is more than the control's whole cycle", () => {
    expect(judge([cardTimed(() => [0.05, 0.05, 0.05, 0.05])], {}, "rehearsal").warnings).toEqual([
      expect.stringContaining("no candidate can save 80 µs"),
    ]);
  });
});

it.each([undefined, "rehearsal"] as const)("warns of a corpus that was audited for another scale (%s)", (mode) => {
  const warningsAt = (scale: number) => {
    const changed = { gather: { ...plan.gather, op: "gather-finalize", scale }, corpus: { spec: { scale: 2.5 } } };
    return judge([cardTimed(() => [1, 1, 1, 1])], changed, mode).warnings;
  };
  expect(warningsAt(2.5)).toEqual([]);
  expect(warningsAt(3)).toEqual([expect.stringContaining("generate a hardened one with --scale 3")]);
});
