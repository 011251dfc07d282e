import { LanegateError } from "@lanegate/core";
import { type QuickOptions, watchKernel } from "@lanegate/kernels";
import type { KernelSection } from "@lanegate/schema";
import type { Invocation, Outcome } from "../../action.js";
import { describeFailure } from "../../failure.js";
import { colors } from "../../terminal/colors.js";
import { plain } from "../../terminal/text.js";
import type { KernelFlags } from "./section.js";

/**
 * Judges once, or with `--watch` at every save until it is stopped. Each round then prints its own outcome, as one
 * line with `--json`, and the last one sets the exit code.
 */
export async function onceOrWatching(
  invocation: Invocation<KernelFlags>,
  { section, options }: { section: KernelSection; options: QuickOptions },
  judge: (options: QuickOptions) => Promise<Outcome>,
): Promise<Outcome> {
  const { signal, note, print } = invocation;
  if (!invocation.options.watch) return judge(options);
  let verdict: Outcome["verdict"] = "unknown";
  await watchKernel(section, options, async (within) => {
    const startedMs = performance.now();
    const outcome = await judge(within).catch((error) => (signal.aborted ? null : outcomeOf(error)));
    if (outcome === null) return;
    verdict = outcome.verdict;
    print(invocation.options.json ? JSON.stringify(outcome.json) : `${outcome.text}\n`);
    const seconds = ((performance.now() - startedMs) / 1000).toFixed(1);
    note(colors.dim(`That took ${seconds} s. Save a file to judge it again, or press Ctrl-C to stop.\n`));
  });
  return { verdict, json: {}, text: "", printed: true };
}

/** The next save may mend it. */
function outcomeOf(thrown: unknown): Outcome {
  if (!(thrown instanceof LanegateError)) throw thrown;
  const error = describeFailure(thrown);
  return { verdict: "unknown", json: { error }, text: `lanegate: ${plain(error.message, { keepLines: true })}` };
}
