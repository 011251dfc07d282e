import type { KernelTrial } from "@lanegate/schema";
import type { Pair } from "./pair.js";

export interface EpochOptions {
  /** Only this many of the phase's epochs. */
  readonly limit?: number;
  /** The control takes part in only this many. */
  readonly controlLimit?: number;
  /** Ends the phase early. */
  readonly until?: (trial: KernelTrial) => boolean;
}

/** Calls each arm twice on every epoch. The buffers stay the same, which exposes results cached by pointer. */
export async function checkEpochs(
  pair: Pair,
  phase: "pre_timing" | "post_timing",
  options: EpochOptions = {},
): Promise<void> {
  const { pre_timing_epochs: before, post_timing_epochs: after } = pair.lane.plan.workload;
  const [first, all] = phase === "pre_timing" ? [0, before] : [before, after];
  const total = Math.min(all, options.limit ?? all);
  for (let done = 0; done < total; done++) {
    pair.report(phase === "pre_timing" ? "checking outputs" : "checking outputs again", done, total);
    pair.when = `in epoch ${first + done}`;
    const sample = await pair.sample({ kind: "epoch", number: first + done });
    if (sample.name) pair.when = `on ${sample.name}`;
    const roles = done < (options.controlLimit ?? total) ? pair.roles : (["candidate"] as const);
    for (const role of roles) await (done === 0 ? pair.arm(role).stage([sample]) : pair.arm(role).write([sample]));
    if (first + done === 0) pair.examiner.lookAhead?.();
    const trial = await pair.callOn(phase, first + done, sample, [...roles, ...roles.toReversed()]);
    if (options.until?.(trial)) return;
  }
}
