import { type Gate, overallVerdict } from "@lanegate/core";
import type { EndpointBench } from "@lanegate/schema";
import { accountingGate, coldGate, lengthGate, servedGate } from "../decode/gates.js";
import { formulaFor, ruleOf, WINDOW_TOKENS } from "../decode/rates.js";
import { headlineOf, summarizePass } from "../decode/summary.js";
import { requestWarnings, timingWarnings, whyUntimed } from "../decode/warnings.js";
import { tokS } from "../decode/wording.js";
import { suiteWarnings } from "../suite/load.js";

type Measurement = Pick<EndpointBench, "schema_version" | "canonical" | "workload" | "pass">;
type Findings = Pick<EndpointBench, "verdict" | "gates" | "warnings" | "formula" | "tok_s" | "summary">;

/** A stored result is judged by the rule of its own version. */
export function judgeBench({ schema_version: version, canonical, workload, pass }: Measurement): Findings {
  const rule = ruleOf(version);
  const passes = [{ name: "the run", pass }];
  const formula = canonical === null ? formulaFor(pass.rows, workload.max_tokens, rule) : "official";
  const summary = summarizePass(pass, workload.prompts, rule);
  const rate = pass.failure === null ? headlineOf(summary, formula) : null;
  const timed: Gate = {
    id: "timed",
    verdict: rate === null ? "unknown" : "pass",
    mandatory: true,
    observed: rate,
    threshold: null,
    reason: rate === null ? whyUntimed(pass.rows) : tokS(rate),
  };
  const cold = coldGate(passes);
  const gates = [
    servedGate(passes),
    // The official protocol relies on its nonce, and lets the template's header be cached.
    { ...cold, mandatory: cold.mandatory && canonical === null },
    lengthGate(passes, canonical?.min_output_tokens ?? Math.min(WINDOW_TOKENS, workload.max_tokens)),
    accountingGate(passes),
    timed,
  ];
  const ofSuite =
    canonical === null ? [...suiteWarnings(workload.prompts), ...timingWarnings(passes, formula, rule)] : [];
  const warnings = [...requestWarnings(workload), ...ofSuite];
  return { verdict: overallVerdict(gates), gates, warnings, formula, tok_s: rate, summary };
}
