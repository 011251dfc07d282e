/** The quick loop, with each attempt written in the ledger, so that a later campaign discloses it. */

import { type LedgerOptions, openLedger } from "@lanegate/campaign";
import { argument, checkArguments } from "@lanegate/core";
import {
  type BenchOptions,
  type BenchResult,
  benchKernel as bench,
  type QuickOptions,
  type SuiteOptions,
  type SuiteResult,
  judgeSuite as suite,
  type TimedOptions,
  type TuneOptions,
  type TuneResult,
  tuneKernel as tune,
} from "@lanegate/kernels";
import type { KernelSection } from "@lanegate/schema";

export interface RememberedOptions extends QuickOptions, LedgerOptions {}

export async function benchKernel(
  section: KernelSection,
  options: RememberedOptions & Pick<BenchOptions, "counters"> = {},
): Promise<BenchResult> {
  checkArguments("benchKernel", { section: [argument.object, section], options: [argument.object, options] });
  return bench(section, remembering("bench", options));
}

export async function tuneKernel(
  section: KernelSection,
  options: RememberedOptions & Pick<TuneOptions, "onVariant" | "budgetMs" | "dir" | "part"> = {},
): Promise<TuneResult> {
  checkArguments("tuneKernel", { section: [argument.object, section], options: [argument.object, options] });
  return tune(section, remembering("tune", options));
}

export async function judgeSuite(
  dir: string,
  options: Omit<SuiteOptions, "onAttempt"> & LedgerOptions,
): Promise<SuiteResult> {
  checkArguments("judgeSuite", { dir: [argument.path, dir], options: [argument.object, options] });
  return suite(dir, { ...options, ...remembering("bench", options) });
}

function remembering(kind: "bench" | "tune", options: RememberedOptions): TimedOptions {
  return { ...options, onAttempt: (candidate) => openLedger(options.ledgerDir).remember({ kind, candidate }) };
}
