import type { Gate } from "@lanegate/core";
import type { DecodePass } from "@lanegate/schema";
import { recordGate } from "../abba/speed.js";
import { accountingGate, coldGate, firstFault, lengthGate, servedGate } from "../decode/gates.js";
import { formulaFor, WINDOW_TOKENS } from "../decode/rates.js";
import { headlineOf, summarizePass } from "../decode/summary.js";
import { requestWarnings, whyUntimed } from "../decode/warnings.js";
import type { CompareFigures } from "./figures.js";
import type { ComparePlan } from "./stored.js";

/** The figure for the leaderboard. A comparison can pass without one, unless it set out to beat a record. */
export function judgeRecord(
  { workload, baseline }: NonNullable<ComparePlan["record"]>,
  passes: readonly DecodePass[],
): { gates: Gate[]; record: CompareFigures["record"] } {
  const named = passes.map((pass, at) => ({ name: `start ${at + 1}`, pass }));
  const rows = passes.flatMap((pass) => pass.rows);
  const formula = formulaFor(rows, workload.max_tokens);
  const coldness = coldGate(named);
  const timed = passes.flatMap((pass, at) => {
    const summary = summarizePass(pass, workload.prompts);
    const tok_s = headlineOf(summary, formula);
    return tok_s === null ? [] : { pass: at, formula, tok_s, summary, cold: coldness.verdict === "pass" };
  });
  const [lower] = timed.toSorted((a, b) => a.tok_s - b.tok_s);
  const fault =
    firstFault([servedGate(named), coldness, lengthGate(named, WINDOW_TOKENS), accountingGate(named)])?.reason ??
    requestWarnings(workload)[0];
  const gate = { id: "record", mandatory: baseline !== null, threshold: null };
  if (fault !== undefined || lower === undefined || timed.length < passes.length) {
    const reason = `the standard suite gave no figure: ${fault ?? whyUntimed(rows)}`;
    return { gates: [{ ...gate, verdict: "unknown", observed: null, reason }], record: null };
  }
  const reason = `${lower.tok_s.toFixed(2)} tok/s on the standard suite (${formula}), the lower of ${passes.length} passes`;
  const pairs = timed.map(({ summary }) => ({ candidate: { officialTokS: summary.official.tok_s_out } }));
  const standing = baseline === null ? [] : [recordGate({ formula, pairs }, lower.tok_s, baseline)];
  return { gates: [{ ...gate, verdict: "pass", observed: lower.tok_s, reason }, ...standing], record: lower };
}
