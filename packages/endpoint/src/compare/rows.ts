import { checkArguments } from "@lanegate/core";
import { pointName } from "../load/point.js";
import type { Answer, Change } from "./changes.js";
import { changeSchema } from "./changes.js";
import { signedPercent } from "./speed.js";

type ChangeRow = Record<"title" | "control" | "candidate" | "change" | "interval", string> & { answer: Answer };

/** A comparison's figures in words, with a table for each load. */
export function changeRows(changes: readonly Change[]): { load: string; rows: ChangeRow[] }[] {
  checkArguments("changeRows", { changes: [changeSchema.array(), changes] });
  const measured = changes.filter(({ control, candidate }) => control !== null || candidate !== null);
  return [...new Set(measured.map(({ point }) => pointName(point)))].map((load) => ({
    load,
    rows: measured.filter(({ point }) => pointName(point) === load).map(rowOf),
  }));
}

function rowOf({ title, unit, control, candidate, change_pct, interval_pct, answer }: Change): ChangeRow {
  const amount = (value: number | null): string =>
    value?.toLocaleString("en-US", value < 1000 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 0 }) ??
    "–";
  return {
    title: `${title}, ${unit}`,
    control: amount(control),
    candidate: amount(candidate),
    change: change_pct === null ? "–" : signedPercent(change_pct),
    interval: interval_pct === null ? "–" : `${signedPercent(interval_pct.low)} to ${signedPercent(interval_pct.high)}`,
    answer,
  };
}
