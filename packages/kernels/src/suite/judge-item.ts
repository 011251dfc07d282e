/** Judges one item. Whatever goes wrong in it becomes its result, unless it would go wrong in every item. */
import { LanegateError } from "@lanegate/core";
import type { KernelSection } from "@lanegate/schema";
import { firstTrouble } from "../judge/gate.js";
import { failureBehind } from "../protocol/worker-process.js";
import { benchKernel } from "../quick/bench.js";
import { checkKernel } from "../quick/check.js";
import type { QuickResult, TimedOptions } from "../quick/common.js";
import type { StoredItem } from "./store.js";

type Finding = Omit<StoredItem, "schema_version" | "name" | "files_sha256" | "settings_sha256">;

const OF_THE_MACHINE = ["backend_unavailable", "unknown_device"];

function findingOf({ gates, warnings, figures, headline }: QuickResult): Finding {
  // A right solution may be slower.
  const trouble = firstTrouble(gates.filter(({ id }) => id !== "no_case_slower"));
  const cases = figures.cases ?? [];
  const [card] = figures.cards;
  return {
    outcome: trouble === undefined ? "right" : trouble.verdict === "fail" ? "wrong" : "undecided",
    reason: trouble?.reason ?? (cases.length === 1 ? cases[0]?.reason : undefined) ?? headline,
    // Every pass has this one.
    warnings: warnings.filter((each) => !each.startsWith("not tried:")),
    device: card?.device ?? null,
    speedup: trouble === undefined ? (card?.timing?.ratio ?? null) : null,
    cases,
  };
}

function outcomeOf(error: LanegateError): Finding["outcome"] {
  const [{ kind, code }, failure] = [error, failureBehind(error)];
  // Another item, or another program, may have held the memory; and a package can be installed.
  if (kind !== "input" || failure?.misfit === "machine" || failure?.fault === "memory") return "undecided";
  return code === "invalid_arm" || code === "unknown_kernel" ? "wrong" : "unreadable";
}

export async function judgeItem(section: KernelSection, timed: boolean, options: TimedOptions): Promise<Finding> {
  try {
    return findingOf(await (timed ? benchKernel : checkKernel)(section, options));
  } catch (error) {
    options.signal?.throwIfAborted();
    if (!(error instanceof LanegateError) || OF_THE_MACHINE.includes(error.code)) throw error;
    return { outcome: outcomeOf(error), reason: error.message, warnings: [], device: null, speedup: null, cases: [] };
  }
}
