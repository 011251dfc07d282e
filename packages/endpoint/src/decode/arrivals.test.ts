import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { judgeAbba } from "../abba/judge.js";
import { leg, plan } from "../testing/legs.js";
import { type Delivery, delivered } from "../testing/streams.js";
import { needsOneTokenTime, timingOf } from "./arrivals.js";
import { formulaFor, rateOf } from "./rates.js";

const rate = (delivery: Delivery) => {
  const row = delivered(delivery);
  return rateOf(row, formulaFor([row], 128));
};

describe("a server that makes 200 tok/s", () => {
  it.each<Delivery>([
    {},
    { bundle: 20 },
    { bundle: 40 },
    { first: 80 },
    { first: 1, bundle: 4 },
    { flushEvery: 16 },
    { flushEvery: 16, gapMs: 0.05 },
    { holdFirst: 30, gapMs: 1 },
    { sized: false },
    { sized: false, first: 1, bundle: 20 },
    { sized: false, bundle: 4 },
    { prefillMs: 5000 },
  ])("has that rate when it delivers %j", (delivery) => expect(Math.abs(rate(delivery) - 200)).toBeLessThan(1));

  it.each<[Delivery, string]>([
    [{ hidden: 80 }, "hidden"],
    [{ hidden: 80, sized: false }, "held"],
    [{ hidden: 8, sized: false }, "unsized"],
    [{ first: 60, sized: false }, "held"],
    [{ first: 120 }, "bursts"],
    [{ flushEvery: 73 }, "bursts"],
    [{ holdFirst: 128, gapMs: 0.2 }, "held"],
    [{ holdFirst: 128, gapMs: 15 }, "held"],
    [{ holdFirst: 128, gapMs: 1, clock: true }, "held"],
  ])("has no rate when it delivers %j", (delivery, cause) => expect(timingOf(delivered(delivery))).toBe(cause));

  it("has no rate from a replay in evidence that never timed one token", () => {
    const { one_token_ms: _, ...row } = delivered({ holdFirst: 128, gapMs: 3 });
    expect(timingOf(row)).toBe("held");
  });

  it("is asked for one token only if neither its clock nor a short wait settles the matter", () => {
    const asks = (delivery: Delivery) => needsOneTokenTime(delivered(delivery));
    expect([asks({}), asks({ clock: true }), asks({ prefillMs: 20 })]).toEqual([true, false, false]);
  });

  it("is never given a rate far above it", () => {
    const count = (max: number) => fc.integer({ min: 1, max });
    const delivery = fc.record(
      {
        ...{ bundle: count(64), first: count(127), hidden: count(100), sized: fc.boolean(), clock: fc.boolean() },
        ...{ flushEvery: count(128), holdFirst: count(128), gapMs: fc.constantFrom(0, 0.05, 1, 2) },
      },
      { requiredKeys: [] },
    );
    const property = fc.property(delivery, (each) => void expect(rate(each) ?? 0).toBeLessThan(224));
    fc.assert(property, { seed: 20, numRuns: 2000 });
  });
});

it("gives a brief answer that was read late the rate of the server's own clock", () => {
  const chunk_ms = Array.from({ length: 128 }, (_, at) => 10 + at * 0.125);
  const timings = { predicted_n: 128, predicted_ms: 32 };
  const row = { ...delivered({}), chunk_ms, reported: { timings } };
  expect([rateOf(row, "official"), rateOf(row, "99-intervals")]).toEqual([4000, 4000]);
});

describe("a change in streaming alone", () => {
  const judged = (control: Delivery, candidate: Delivery, version?: number) => {
    const legs = (["A1", "B1", "B2", "A2"] as const).map((name) => {
      const { prompt_id: _, ...row } = delivered(name.startsWith("A") ? control : candidate);
      return leg(name, 200, row);
    });
    return judgeAbba(plan(), { legs }, "run", version).conclusion;
  };

  it.each<[Delivery, Delivery]>([
    [{}, { bundle: 20 }],
    [{}, { flushEvery: 32 }],
    [{}, { hidden: 40 }],
    [{ sized: false }, { sized: false, bundle: 8 }],
    [{ sized: false }, { sized: false, first: 4 }],
  ])("from %j to %j won under the first judge, and wins no more", (control, candidate) => {
    expect(judged(control, candidate, 1)).toBe("faster");
    expect(judged(control, candidate)).not.toBe("faster");
  });

  it("does not hide a real gain", () => expect(judged({ bundle: 20 }, { stepMs: 4.5 })).toBe("faster"));
});
