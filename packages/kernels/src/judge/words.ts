/** Figures and findings as the user reads them. */
import type { CardObservation, KernelMismatch, KernelTiming } from "@lanegate/schema";

const OUTPUT_LINES = 3;
const OUTPUT_CHARACTERS = 400;
const NAMED_CAUSES = 3;
/** Fewer wrong values than this fit many faults by chance. */
const TELLING_VALUES = 8;

export function formatMs(ms: number): string {
  const [value, unit] = Math.abs(ms) < 0.1 && ms !== 0 ? [ms * 1000, "µs"] : [ms, "ms"];
  return `${Number(value.toPrecision(3))} ${unit}`;
}

/** `2.31x (97% interval 2.25x to 2.36x)` */
export function formatRatio(ratio: KernelTiming["ratio"]): string {
  return ratioParts(ratio).join(" ");
}

/** `2.31x the speed of control (97% interval 2.25x to 2.36x)` */
export function speedOver(control: string, ratio: KernelTiming["ratio"]): string {
  return ratioParts(ratio).join(` the speed of ${control} `);
}

function ratioParts({ median, low, high, confidence }: KernelTiming["ratio"]): [median: string, interval: string] {
  const times = (ratio: number): string => `${ratio.toFixed(median > 0.9 && median < 1.1 ? 3 : 2)}x`;
  return [times(median), `(${Math.floor(confidence * 100)}% interval ${times(low)} to ${times(high)})`];
}

export function count(amount: number, noun: string): string {
  return `${String(amount).replace(/\B(?=(\d{3})+$)/g, ",")} ${noun}${amount === 1 ? "" : "s"}`;
}

export function describeFault({ fault, ...card }: CardObservation): string | null {
  if (fault === null) return null;
  const printed = lastLines(card[fault.arm]?.output ?? "");
  const worker = fault.loading_begun ? `the ${fault.arm}` : `the ${fault.arm}'s worker`;
  return `${fault.when}, ${worker} ${fault.message}${printed === "" ? "" : `; its output ends: ${printed}`}`;
}

export function lastLines(output: string): string {
  return output.trim().split("\n").slice(-OUTPUT_LINES).join("\n").slice(-OUTPUT_CHARACTERS);
}

/** The first line places the mismatch. The others give its inputs and likely causes. */
export function describeMismatch(mismatch: KernelMismatch): string[] {
  const { diagnosis, differing_values, unwritten_values } = mismatch;
  const trial = `${mismatch.phase === "timing" ? "timed block" : "epoch"} ${mismatch.trial}`;
  const place = diagnosis
    ? `token ${diagnosis.token}, column ${diagnosis.column}`
    : `${mismatch.tensor}[${mismatch.index.join(", ")}]`;
  const source = { oracle: "the oracle", control: "the control", repeat: "its first call" }[mismatch.against];
  const counts = `${count(differing_values, "wrong value")} in that call, ${count(mismatch.differing_values_in_all, "wrong value")} in all`;
  const terms = diagnosis?.terms.map(({ row, weight_bits, value_bits }) =>
    row < 0 ? "skipped" : `${weight_bits} x ${value_bits}`,
  );
  const shared = diagnosis?.shared_bits ? `; shared ${diagnosis.shared_bits}` : "";
  return [
    `${trial}, ${place}: ${source} gives ${mismatch.expected_bits}, the ${mismatch.arm} ${mismatch.actual_bits} (${counts})`,
    ...(unwritten_values * 2 > differing_values
      ? [`${count(unwritten_values, "value")} never written: the poison is still there`]
      : []),
    ...(mismatch.nan_bits_only ? ["only the bits of NaNs differ: write the same NaN, or set `nan: class`"] : []),
    ...describeCauses(mismatch),
    ...(diagnosis?.confined_to ? [`confined to ${diagnosis.confined_to}`] : []),
    ...(terms ? [`its inputs, as weight x value by slot: ${terms.join(", ")}${shared}`] : []),
  ];
}

function describeCauses({ diagnosis, differing_values }: KernelMismatch): string[] {
  const suspects = diagnosis?.consistent_with ?? [];
  if (differing_values < TELLING_VALUES && suspects.length > NAMED_CAUSES) {
    const named = suspects.slice(0, NAMED_CAUSES).map(({ description }) => description);
    return [`too few wrong values to tell the cause: ${suspects.length} faults fit, such as ${named.join("; ")}`];
  }
  return suspects.map(
    ({ description, advice, extent }) =>
      `consistent${extent === "part" ? " in part" : ""} with ${description}: ${advice}`,
  );
}
