import { describe, expect, it } from "vitest";
import { pass, row } from "../testing/legs.js";
import { FIRST_RULE } from "./first-rule.js";
import { formulaFor, officialMetrics, windowRate } from "./rates.js";
import { summarizePass } from "./summary.js";

// Token 1 is in the first chunk and token 100 in the third.
const CHUNKED = row("p", 1, {
  ...{ chunk_ms: [200, 1200, 2200, 4200], chunk_tokens: [4, 95, 3, 18] },
  ...{ first_text_ms: 200, last_text_ms: 4200, total_ms: 5000 },
});

describe("rates", () => {
  it("count the 99 intervals after the first arrival, and no token that came with it", () => {
    const slowingDown = row("p", 40);
    slowingDown.chunk_ms.fill(9000, 100);
    expect(windowRate(slowingDown)).toBeCloseTo(40, 9);
    expect([windowRate(CHUNKED), FIRST_RULE.windowRate(CHUNKED)]).toEqual([29, 49.5]);
  });

  it("count tokens and never chunks, as the official client does", () => {
    expect(officialMetrics(CHUNKED)).toEqual({ tok_s_out: 29, ttft_ms: 200, tok_s_prefill: 150, tok_s_total: 30 });
    expect(officialMetrics({ ...CHUNKED, streamed: false })).toMatchObject({ tok_s_out: null, ttft_ms: null });
    expect(officialMetrics({ ...CHUNKED, completion_tokens: null }).tok_s_out).toBeNull();
  });

  it("of the first judge are the official client's, whatever a chunk held", () => {
    const rows = [CHUNKED, { ...CHUNKED, chunk_ms: [200], last_text_ms: 200 }, { ...CHUNKED, streamed: false }];
    expect(rows.map(FIRST_RULE.wholeRate)).toEqual([29.75, 25, 24]);
  });

  it("have no window for a short answer, one read, or chunks of unknown size", () => {
    expect(windowRate({ ...CHUNKED, chunk_tokens: [4, 90, 3, 2], completion_tokens: 99 })).toBeNull();
    expect(windowRate({ ...CHUNKED, chunk_ms: [7, 7, 7, 7] })).toBeNull();
    expect(formulaFor([CHUNKED, { ...CHUNKED, chunk_tokens: null }], 512)).toBe("official");
  });
});

describe("a summary", () => {
  it("takes the median of class medians, an interpolated p10 and the sample deviation", () => {
    const prompts = ["a1", "a2", "a3", "b", "c"].map((id) => ({ id, class: id.slice(0, 1), prompt: id }));
    const { window } = summarizePass(pass(prompts.map(({ id }, at) => row(id, 10 * (at + 1)))), prompts);
    const near = (value: number) => expect.closeTo(value, 6);
    expect(window).toMatchObject({
      tok_s: near(40),
      median_tok_s: near(30),
      p10_tok_s: near(14),
      stdev_tok_s: near(250 ** 0.5),
    });
  });

  it("divides decode time by the target model's passes", () => {
    const drafted = { ...row("p", 29.75), draft: { drafted: 100, accepted: 79 } };
    expect(summarizePass(pass([drafted]), [])).toMatchObject({ cycle_ms: expect.closeTo(100), draft_tokens: 100 });
  });
});
