/** Decides from one case's figures whether a kernel is right. */
import { counted, type Verdict } from "@lanegate/core";
import type { CaseAccuracy, FamilyAccuracy } from "./figures.js";
import { shareOfLimit } from "./limit.js";
import { describeFailure, onFamily } from "./words.js";

export interface AccuracyFinding {
  verdict: Verdict;
  /** Every output had the reference's bits, on every family. */
  exact: boolean;
  summary: string;
  /** The largest share of a limit that any error uses: above 1 fails. */
  used: number;
  warnings: string[];
}

const RANDOM = "the reference draws random numbers, which no kernel can repeat: make the draws an input";

function readings(families: readonly FamilyAccuracy[]) {
  return families.flatMap(({ family, outputs }) =>
    outputs.flatMap((output) => output.measures.map((measure) => ({ family, output, measure }))),
  );
}

/** What is wrong with a kernel's outputs on one family, if anything is. */
export function judgeFamily(figures: FamilyAccuracy): string | undefined {
  if (figures.mismatch !== undefined) return `${onFamily(figures.family)}, ${figures.mismatch}`;
  const failed = readings([figures]).find(({ measure }) => shareOfLimit(measure) > 1);
  return failed && describeFailure(failed.family, failed.output, failed.measure);
}

function blindOutputs({ families }: CaseAccuracy): string[] {
  const all = readings(families);
  return [...new Set(all.map(({ output }) => output.name))].flatMap((name) => {
    const measures = all.filter(({ output }) => output.name === name).map(({ measure }) => measure);
    const passes = (answer: "zeros" | "constant") => measures.every((measure) => shareOfLimit(measure, answer) <= 1);
    const useless = passes("zeros") ? "zeros" : passes("constant") ? "one constant" : undefined;
    return useless ? [`this problem cannot tell right from wrong: filling ${name} with ${useless} would pass`] : [];
  });
}

function warningsOf(figures: CaseAccuracy): string[] {
  const warnings = blindOutputs(figures);
  for (const { name, elements, judged, unsettled } of figures.families[0]?.outputs ?? []) {
    if (judged < elements / 2) warnings.push(`most of ${name} is NaN or overflows in the reference, and is not judged`);
    else if (unsettled > 0.9 * elements)
      warnings.push(`most of ${name} hangs on near ties, and is only loosely judged`);
  }
  if (figures.truth === "reference") {
    warnings.push("the reference cannot be run in float64, so its own output stands for the truth, with wider limits");
  }
  if (figures.random) warnings.push(RANDOM);
  const skipped = figures.families.filter((each) => each.skipped !== undefined);
  if (skipped[0] && skipped.length > figures.families.length / 2) {
    const first = `${onFamily(skipped[0].family)}: ${skipped[0].skipped}`;
    warnings.push(
      `the reference has no answer for ${skipped.length} of ${figures.families.length} input families (${first})`,
    );
  }
  return warnings;
}

export function judgeAccuracy(figures: CaseAccuracy): AccuracyFinding {
  const all = readings(figures.families);
  const used = Math.max(0, ...all.map(({ measure }) => shareOfLimit(measure)));
  const finding = { exact: false, used, warnings: warningsOf(figures) };
  const failures = figures.families.flatMap((family) => judgeFamily(family) ?? []);
  const tried = figures.families.filter(({ skipped }) => skipped === undefined).length;
  const families = `${tried} input ${tried === 1 ? "family" : "families"}`;
  if (failures[0] !== undefined && figures.random) return { ...finding, verdict: "unknown", summary: RANDOM };
  if (failures[0] !== undefined) {
    const compared = figures.families.every(({ mismatch }) => mismatch === undefined);
    const extent = compared && tried > 1 ? `. It fails on ${failures.length} of ${families}` : "";
    return { ...finding, verdict: "fail", summary: failures[0] + extent };
  }
  if (!all.some(({ output }) => output.judged > 0)) {
    return { ...finding, verdict: "unknown", summary: "the reference gives no finite value to compare with" };
  }
  const exact = all.every(({ output }) => output.differing === 0);
  const loose = new Set(all.filter(({ output }) => output.rule === "allclose").map(({ output }) => output.name));
  const words = exact ? "exact" : loose.size > 0 && tried === 1 ? "within allclose's tolerance" : "within rounding";
  const aside = !exact && loose.size > 0 && tried > 1 ? ` (${counted(loose.size, "output")} by allclose only)` : "";
  return {
    ...finding,
    verdict: "pass",
    exact,
    summary: `${words} on ${tried === 1 ? "the inputs as given" : families}${aside}`,
  };
}
