import { readFileSync } from "node:fs";
import { overallVerdict } from "@lanegate/core";
import type { EndpointPlan, Leg } from "@lanegate/schema";
import { describe, expect, it } from "vitest";
import { describeWithShared, sharedPath } from "#testing/needs";
import { leg, plan } from "../testing/legs.js";
import { judgeAbba } from "./judge.js";
import { judgeLegSummaries } from "./speed.js";

const winning = (changes = {}) =>
  [leg("A1", 33, changes), leg("B1", 35, changes), leg("B2", 33.7, changes), leg("A2", 33.2, changes)] as const;

function judge(legs: readonly Leg[], planned: EndpointPlan = plan(), mode: "run" | "rehearsal" = "run") {
  const judgement = judgeAbba(planned, { legs: [...legs] }, mode);
  const gate = (id: string) => judgement.gates.find((found) => found.id === id);
  return { ...judgement, verdict: overallVerdict(judgement.gates), gate };
}

describe("a run", () => {
  it("passes with the lower candidate leg as its result", () => {
    expect(judge(winning())).toMatchObject({
      verdict: "pass",
      conclusion: "faster",
      figures: { result: { leg: "B2", tok_s: expect.closeTo(33.7, 6) } },
    });
  });

  it("is undecided after one good pair, and lost after a bad one", () => {
    expect(judge(winning().slice(0, 2)).verdict).toBe("unknown");
    expect(judge([leg("A1", 35), leg("B1", 33)])).toMatchObject({ verdict: "fail", conclusion: "slower" });
  });

  it("converts the baseline before comparing", () => {
    const against = (formula: "100-events" | "99-intervals" | "official") =>
      judge(winning(), plan({ baseline: { record_id: null, tokens_per_second: 33.89498511171744, formula } })).gate(
        "standing_record",
      );
    expect(against("100-events")).toMatchObject({ verdict: "pass", threshold: expect.closeTo(33.55603526060026, 12) });
    expect(against("99-intervals")?.verdict).toBe("fail");
    expect(against("official")).toMatchObject({ verdict: "fail", observed: 33.7 });
  });

  it("calls a win inside the noise one", () => {
    const lucky = (at: number) => (at % 3 === 1 ? 32 : 34);
    const legs = [leg("A1", 33), leg("B1", lucky), leg("B2", lucky), leg("A2", 33)];
    expect(judge(legs)).toMatchObject({ verdict: "fail", headline: expect.stringContaining("inside the noise") });
    expect(judge(legs, plan({ within_noise: "disclose" }))).toMatchObject({
      verdict: "pass",
      headline: expect.stringContaining("inside the noise"),
    });
  });

  it("shows the first diverging token", () => {
    const legs = winning();
    legs[2].pass.rows[3]?.token_ids?.splice(41, 1, 999);
    expect(judge(legs)).toMatchObject({ verdict: "fail", conclusion: "inexact" });
    expect(judge(legs).headline).toContain("water-tank first diverges at token 42: A1 has 41, B2 has 999");
  });

  it("holds every leg to the teacher, whose answers may be longer", () => {
    const ids = Array.from({ length: 200 }, (_none, at) => at);
    const teach = (token_ids: number[], max_tokens: number) =>
      judge(winning(), { ...plan(), teacher: { max_tokens, answers: leg("A1", 1, { token_ids }).pass.rows } }).gate(
        "teacher",
      )?.verdict;
    expect([teach(ids, 200), teach(ids, 120), teach(ids.with(5, 0), 200)]).toEqual(["pass", "fail", "fail"]);
  });

  it("compares text and uses the official metric where there are no ids, and says so", () => {
    const legs = winning({ token_ids: null, chunk_tokens: null });
    expect(judge(legs)).toMatchObject({
      verdict: "pass",
      figures: { formula: "official" },
      warnings: expect.arrayContaining([expect.stringContaining("no token ids")]),
    });
    expect(judge([legs[0], leg("B1", 35, { token_ids: null, text: "aXc" })]).headline).toContain("at character 2");
  });

  it("takes a missing cached count for zero only after a positive control", () => {
    const legs = winning({ cached_tokens: null });
    expect(judge(legs)).toMatchObject({
      verdict: "unknown",
      conclusion: "unmeasured",
      headline: expect.stringContaining("--enable-prompt-tokens-details"),
    });
    for (const { pass } of legs) pass.positive_control = { cached_tokens: 64 };
    expect(judge(legs).verdict).toBe("pass");
  });

  it.each([
    ["cold", { cached_tokens: 16 }],
    ["answer_length", { completion_tokens: 99 }],
  ])("is void without %s, whatever the speed", (id, changes) => {
    const judged = judge(winning(changes));
    expect([judged.gate(id)?.verdict, judged.conclusion]).toEqual(["fail", "unmeasured"]);
  });

  it("is void if the server generated tokens for somebody else", () => {
    const legs = winning();
    legs[1].pass.counted_tokens = 13 * 120 + 50;
    expect(judge(legs).gate("accounting")).toMatchObject({ verdict: "fail", mandatory: true });
  });

  it("fails a candidate that wins by accepting more drafts", () => {
    const drafting = (accepted: number) => ({ draft: { drafted: 200, accepted } });
    expect(judge([leg("A1", 33, drafting(80)), leg("B1", 35, drafting(81))]).gate("pair1_acceptance")).toMatchObject({
      verdict: "fail",
      observed: 0.5,
    });
  });
});

describe("a rehearsal", () => {
  it("gives the noise floor and the run's length", () => {
    const judged = judge([{ ...leg("A1", 100), repeats: leg("A1", 110).pass.rows.slice(0, 6) }], plan(), "rehearsal");
    expect(judged).toMatchObject({ verdict: "pass", run_estimate_ms: 4 * (1000 + 13 * 1245) });
    expect(judged.headline).toContain("up to 10.00%");
    expect(judged.warnings).toEqual([expect.stringContaining("cannot be told from noise")]);
  });

  it("warns of an arm whose model is not hashed", () => {
    const wrapped = { ...plan(), candidate: { ...plan().candidate, files: { "serve.sh": "" } } };
    expect(judge([leg("A1", 100)], wrapped, "rehearsal").warnings).toEqual([
      expect.stringContaining("no model file of the candidate"),
    ]);
  });

  it("finds a baseline that the run could never be compared with", () => {
    const baseline = { record_id: null, tokens_per_second: 1, formula: "100-events" } as const;
    expect(
      judge([leg("A1", 100, { token_ids: null, chunk_tokens: null })], plan({ baseline }), "rehearsal").verdict,
    ).toBe("unknown");
  });
});

describeWithShared("the Laguna record's leg summaries", () => {
  it("pick B2 and pass, with no interval", () => {
    const { runs, pair_results, prior_approved_record } = JSON.parse(
      readFileSync(sharedPath("corpus/localmaxxing/laguna-33.895.abba.json"), "utf8"),
    );
    const speed = (name: string) => {
      const { headline_tok_s, aggregate_cycle_ms, draft_tokens, accepted_draft_tokens } = runs[name];
      return {
        tokS: headline_tok_s,
        cycleMs: aggregate_cycle_ms,
        draftTokens: draft_tokens,
        acceptedDraftTokens: accepted_draft_tokens,
      };
    };
    const pairs = [1, 2].map((n) => {
      const { candidate_row_wins, paired_median_delta_pct } = pair_results[`B${n}_vs_A${n}`];
      return {
        control: speed(`A${n}`),
        candidate: speed(`B${n}`),
        promptsWon: Number.parseInt(candidate_row_wins, 10),
        medianChangePct: paired_median_delta_pct,
      };
    });
    const baseline = {
      record_id: null,
      tokens_per_second: prior_approved_record.tok_s,
      formula: "100-events",
    } as const;
    const { gates, result, change_pct } = judgeLegSummaries({ formula: "100-events", pairs }, plan({ baseline }).rules);

    expect([overallVerdict(gates), result, change_pct]).toEqual([
      "pass",
      { leg: "B2", tok_s: 33.89498511171744 },
      null,
    ]);
    expect(Object.fromEntries(gates.map((gate) => [gate.id, gate]))).toMatchObject({
      pair2_cycle_time: { observed: expect.closeTo(4.015, 2) },
      pair2_acceptance: { observed: expect.closeTo(0.0307, 3) },
      beyond_noise: { verdict: "unknown", mandatory: false },
      standing_record: { reason: expect.stringContaining("+1.36%") },
    });
  });
});
