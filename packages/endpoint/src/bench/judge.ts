import { type Gate, overallVerdict } from "@lanegate/core";
import type { EndpointBench } from "@lanegate/schema";
import { accountingGate, coldGate, lengthGate, servedGate, timingWarnings } from "../decode/gates.js";
import { formulaFor, WINDOW_TOKENS } from "../decode/rates.js";
import { headlineOf, summarizePass } from "../decode/summary.js";
import { tokS } from "../decode/wording.js";
import { suiteWarnings } from "../suite/load.js";

type Measurement = Pick<EndpointBench, "canonical" | "workload" | "pass">;
type Findings = Pick<EndpointBench, "verdict" | "gates" | "warnings" | "formula" | "tok_s" | "summary">;

export function judgeBench({ canonical, workload, pass }: Measurement): Findings {
  const passes = [{ name: "the run", pass }];
  const formula = canonical === null ? formulaFor(pass.rows, workload.max_tokens) : "official";
  const summary = summarizePass(pass, workload.prompts);
  const rate = pass.failure === null ? headlineOf(summary, formula) : null;
  const timed: Gate = {
    id: "timed",
    verdict: rate === null ? "unknown" : "pass",
    mandatory: true,
    observed: rate,
    threshold: null,
    reason: rate === null ? "too few answers could be timed" : tokS(rate),
  };
  const gates = [
    servedGate(passes),
    // The official protocol relies on its nonce, and lets the template's header be cached.
    { ...coldGate(passes), mandatory: canonical === null },
    lengthGate(passes, canonical?.min_output_tokens ?? Math.min(WINDOW_TOKENS, workload.max_tokens)),
    accountingGate(passes),
    timed,
  ];
  const warnings = canonical === null ? [...suiteWarnings(workload.prompts), ...timingWarnings(passes, formula)] : [];
  return { verdict: overallVerdict(gates), gates, warnings, formula, tok_s: rate, summary };
}
