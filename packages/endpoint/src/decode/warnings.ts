import { argument, checkArguments } from "@lanegate/core";
import type { DecodeRow, DecodeWorkload, RateFormula } from "@lanegate/schema";
import { z } from "zod";
import { timingOf, type Untimed } from "./arrivals.js";
import { type NamedPass, rowsOf } from "./gates.js";
import { type RateRule, rateOf } from "./rates.js";

const PAST_THE_PROXY = "measure the server itself, or turn the proxy's buffering off";
const CAUSES: Record<Untimed | "short", string> = {
  short: "the answers end too soon",
  uncounted: "the server did not count its output tokens",
  unstreamed: "the server sent each answer whole, not streamed",
  hidden:
    "the server counted other tokens than it streamed, as with hidden reasoning; have it stream them, or turn reasoning off",
  bursts: `the tokens came in a few bursts, as from a buffering proxy; ${PAST_THE_PROXY}`,
  held: `the first tokens came late, so some were hidden or held in a buffer; ${PAST_THE_PROXY}`,
  unsized: "the server bundles or hides tokens, and does not say how many each chunk holds; have it stream each token",
};

function causeOf(row: DecodeRow): string {
  const timing = timingOf(row);
  return CAUSES[typeof timing === "string" ? timing : "short"];
}

/** Why a pass has no rate. */
export function whyUntimed(rows: readonly DecodeRow[]): string {
  const row = rows.find((each) => typeof timingOf(each) === "string");
  return `too few answers could be timed${row === undefined ? "" : `: ${causeOf(row)}`}`;
}

/** What a reader should know about how these passes were timed. */
export function timingWarnings(passes: readonly NamedPass[], formula: RateFormula, rule: RateRule): string[] {
  const rows = rowsOf(passes);
  const untimed = rows.filter(({ row }) => rateOf(row, formula, rule) === null);
  const placesOf = (cause: string): string[] =>
    untimed.flatMap(({ row, place }) => (causeOf(row) === cause ? place : []));
  return [
    ...new Set(
      passes.flatMap(({ pass: { server } }) =>
        server.first_of
          ? `the server lists ${server.first_of} models and none was named, so the first, ${server.model}, was measured`
          : [],
      ),
    ),
    ...(rows.some(({ row }) => row.token_ids === null) ? ["the server gives no token ids, so text is compared"] : []),
    ...(formula === "official" ? ["tokens 1 to 100 cannot be timed, so the rate is that of whole answers"] : []),
    ...[...new Set(untimed.map(({ row }) => causeOf(row)))].map((cause) => {
      const [first, ...others] = placesOf(cause);
      return `${first}${others.length > 0 ? ` and ${others.length} more were` : " was"} not timed: ${cause}`;
    }),
  ];
}

/** Fields that keep a model from ending its answer. Past its end it tends to repeat itself, which flatters speculation. */
export function requestWarnings(workload: Pick<DecodeWorkload, "request">): string[] {
  checkArguments("requestWarnings", { workload: [z.object({ request: argument.object }), workload] });
  return ["ignore_eos", "min_tokens", "min_new_tokens", "logit_bias"]
    .filter((name) => workload.request[name])
    .map((name) => `\`${name}\` can keep the model from ending its answers, which the rules for a record forbid`);
}
