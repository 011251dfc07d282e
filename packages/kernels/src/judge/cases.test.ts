import { type KernelObservations, type KernelPlan, kernelFiguresSchema } from "@lanegate/schema";
import { beforeAll, describe, expect, it } from "vitest";
import { phaseA } from "../testing/lane.js";
import { judgePhaseA } from "./judge.js";

let plan: KernelPlan;
let real: KernelObservations;

beforeAll(async () => {
  ({ plan, observations: real } = await phaseA({ candidate: "sharded" }));
});

/** The real card, with the control at 1 ms a cycle and the candidate at this. */
function cardTimed(ms) {
  const card = structuredClone(real.cards[0]);
  for (const { control, candidate } of card.timing) {
    for (const look of control) look.elapsed_ms = plan.timing.cycles;
    for (const look of candidate) look.elapsed_ms = ms * plan.timing.cycles;
  }
  return card;
}

describe("the cases of a problem", () => {
  /** Each case is the real card again, with its weight and the candidate's time for the control's 1. */
  function judgeCases(...given: [weight: number, ms: number][]) {
    const { workload, timing } = plan;
    const cases = given.map(([weight], index) => ({
      ...{ index, name: `n=${index}`, sizes: {}, weight, values: {}, order: [], constants: [], accuracy: {} },
      ...{ work: { bytes: null, touched_bytes: null, flops: null }, workload, timing },
    }));
    const cards = given.map(([, ms], index) => ({ ...cardTimed(ms), case: index }));
    const { gates, figures } = judgePhaseA(
      { ...plan, problem: { file: "p.py", reference: {}, switches: {}, cases } },
      { ...real, cards },
    );
    const verdicts = ["block_wins", "no_case_slower"].map((id) => gates.find((gate) => gate.id === id).verdict);
    return { verdicts, ...kernelFiguresSchema.parse(figures) };
  }

  it("are averaged geometrically by weight, and one that gains nothing does no harm", () => {
    const { verdicts, cards, cases } = judgeCases([3, 1 / 16], [1, 1]);
    expect(verdicts).toEqual(["pass", "pass"]);
    expect(cases.map(({ timing }) => timing.ratio.median)).toEqual([16, 1]);
    expect(cards[0].timing.ratio.median).toBeCloseTo(8);
  });

  it("fail as a whole if one is clearly slower, however small its weight", () => {
    const { verdicts, cases } = judgeCases([100, 0.25], [1, 1.1]);
    expect([...verdicts, ...cases.map(({ slower }) => slower)]).toEqual(["pass", "fail", false, true]);
  });
});
