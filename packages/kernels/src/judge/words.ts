/** Figures and findings as the user reads them. */
import { argument, checkArguments } from "@lanegate/core";
import type { CardObservation, KernelTiming } from "@lanegate/schema";

/** Of an interval that may be called a finding. Six blocks give it. */
export const LEAST_CONFIDENCE = 0.95;

const OUTPUT_LINES = 3;
const OUTPUT_CHARACTERS = 400;
/** Python's. No thread is the current one if the crash was in one of a library's own. */
const CRASH_DUMP = /(?:Current thread|Thread(?!.*Current thread)) \S+ \(most recent call first\):\n.*/s;

export function formatMs(ms: number): string {
  checkArguments("formatMs", { ms: [argument.number, ms] });
  const [value, unit] = Math.abs(ms) < 0.1 && ms !== 0 ? [ms * 1000, "µs"] : [ms, "ms"];
  return `${Number(value.toPrecision(3))} ${unit}`;
}

/** `2.31x (97% interval 2.25x to 2.36x)` */
export function formatRatio(ratio: KernelTiming["ratio"]): string {
  checkArguments("formatRatio", { ratio: [argument.having("median", "low", "high"), ratio] });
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

export function describeFault({ fault, ...card }: CardObservation): string | null {
  if (fault === null) return null;
  const printed = lastLines(card[fault.arm]?.output ?? "");
  const worker = fault.loading_begun ? `the ${fault.arm}` : `the ${fault.arm}'s worker`;
  return `${fault.when}, ${worker} ${fault.message}${printed === "" ? "" : `; its output ends: ${printed}`}`;
}

/** `kernel.py:12`: the user's line that is nearest to the crash, if Python has told of one. */
export function crashPlace(output: string): string | null {
  const frames = (CRASH_DUMP.exec(output)?.[0] ?? "").matchAll(/^ {2}File "(.+\.py)", line (\d+) in /gm);
  const [, file, line] = [...frames].find(([, path = ""]) => !/\/lib\/python|lanegate_torch/.test(path)) ?? [];
  return file === undefined ? null : `${file.replace(/^.*\//, "")}:${line}`;
}

export function lastLines(output: string): string {
  const place = crashPlace(output);
  const telling = output.replace(CRASH_DUMP, () => (place === null ? "" : `at ${place}`));
  return telling.trim().split("\n").slice(-OUTPUT_LINES).join("\n").slice(-OUTPUT_CHARACTERS);
}
