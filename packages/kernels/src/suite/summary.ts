/** The whole suite's figures, from its items'. */
import { counted, type Gate, overallVerdict, type Verdict } from "@lanegate/core";
import { sum } from "@lanegate/core/stats";
import { gate } from "../judge/gate.js";
import { LEAST_CONFIDENCE } from "../judge/words.js";
import type { SuiteItem } from "./items.js";
import type { StoredItem } from "./store.js";

export interface SuiteItemResult
  extends SuiteItem,
    Pick<StoredItem, "reason" | "warnings" | "device" | "speedup" | "cases"> {
  readonly outcome: StoredItem["outcome"] | "not run";
  /** Right, with the whole interval of its speed-up above 1. */
  readonly faster: boolean;
  /** What the problem's own format says, over all its cases. */
  readonly format_verdict: { readonly name: string; readonly passed: boolean } | null;
}

export interface SuiteResult {
  readonly verdict: Verdict;
  readonly headline: string;
  readonly gates: Gate[];
  readonly warnings: string[];
  /** Both shares are of all items. */
  readonly share_right: number;
  /** Null where nothing was timed. */
  readonly share_faster: number | null;
  /** Of the speed-ups of the right items. */
  readonly geometric_mean: number | null;
  readonly items: SuiteItemResult[];
}

export function itemResult(item: SuiteItem, stored: StoredItem | null): SuiteItemResult {
  const { outcome = "not run", reason = "", warnings = [], device = null, speedup = null, cases = [] } = stored ?? {};
  const verdicts = cases.flatMap(({ format_verdict }) => format_verdict ?? []);
  const passed = verdicts.every((each) => each.passed);
  const own = verdicts[0] && (!passed || verdicts.length === cases.length) ? { name: verdicts[0].name, passed } : null;
  const faster = speedup !== null && speedup.low > 1 && speedup.confidence >= LEAST_CONFIDENCE;
  return { ...item, outcome, reason, warnings, device, speedup, faster, format_verdict: own, cases };
}

export function percent(share: number): string {
  return `${Number((100 * share).toFixed(1))}%`;
}

/** Functions named `right_*` and `wrong_*` say what is expected of them. */
function surprises(items: readonly SuiteItemResult[]): string[] {
  return items.flatMap(({ name, outcome }) => {
    const label = /:(right|wrong)_\w*$/.exec(name)?.[1];
    const isJudged = outcome === "right" || outcome === "wrong";
    return label && isJudged && outcome !== label ? `${name} is ${outcome}, despite its name` : [];
  });
}

export function summarise(items: SuiteItemResult[], warnings: string[]): SuiteResult {
  const count = (outcome: SuiteItemResult["outcome"]): number =>
    items.filter((each) => each.outcome === outcome).length;
  const [total, right, wrong] = [items.length, count("right"), count("wrong")];
  const logs = items.flatMap(({ speedup }) => (speedup === null ? [] : [Math.log(speedup.median)]));
  const faster = items.filter((each) => each.faster).length;
  const mean = logs.length === 0 ? null : Math.exp(sum(logs) / logs.length);
  const rest = (["unreadable", "undecided", "not run"] as const).filter(count).map((each) => `${count(each)} ${each}`);
  const gates = [
    gate(
      "none_wrong",
      wrong === 0,
      wrong,
      0,
      `${counted(wrong, "solution")} of ${total} ${wrong === 1 ? "is" : "are"} wrong`,
    ),
    gate("all_judged", rest.length === 0 || null, right + wrong, total, rest.join(", ") || "every item was judged"),
  ];
  const speed =
    mean === null ? [] : [`${faster} faster (${percent(faster / total)})`, `geometric mean ${mean.toFixed(2)}x`];
  const headline = [`${right} of ${total} right (${percent(right / total)})`, ...speed].join(", ");
  const devices = new Set(items.flatMap(({ speedup, device }) => (speedup === null ? [] : [device])));
  return {
    verdict: overallVerdict(gates),
    headline: rest.length === 0 ? headline : `${headline}; ${rest.join(", ")}`,
    gates,
    warnings: [
      ...warnings,
      ...surprises(items),
      ...(devices.size > 1 ? [`the speed-ups come from different cards: ${[...devices].join(", ")}`] : []),
    ],
    share_right: right / total,
    share_faster: mean === null ? null : faster / total,
    geometric_mean: mean,
    items,
  };
}
