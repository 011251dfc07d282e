import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { overallVerdict } from "@lanegate/core";
import type { CountersSection } from "@lanegate/schema";
import { caveatsOf } from "../counters/judge/conclude.js";
import { judgeCounters } from "../counters/judge/judge.js";
import { observePhaseB } from "../counters/observe.js";
import { planPhaseB } from "../counters/plan.js";
import { findProfilers } from "../counters/profilers/find.js";
import { firstTrouble } from "../judge/gate.js";
import type { Lane } from "../lane/lane.js";
import type { QuickResult } from "./common.js";

type Preview = <Result extends QuickResult>(timed: Result) => Promise<Result>;

/** Refuses at once what cannot be profiled. What it returns profiles both arms as a campaign would, and adds the gates. */
export async function planPreview(lane: Lane, section: CountersSection): Promise<Preview> {
  const plan = planPhaseB(section, lane.plan);
  await findProfilers(plan, section, lane.options);
  // A launcher's machine may not share the system's folder.
  const parent = lane.plan.workers.launcher.length > 0 ? lane.options.baseDir : tmpdir();
  return async (timed) => {
    const evidenceDir = await mkdtemp(join(parent, "lanegate-"));
    try {
      const observations = await observePhaseB(lane, plan, { section, rehearsal: false, evidenceDir });
      const gates = judgeCounters(plan, observations);
      const stop = firstTrouble(gates);
      return {
        ...timed,
        verdict: overallVerdict(gates),
        headline: stop ? `${timed.headline}, but a campaign would stop at ${stop.id}: ${stop.reason}` : timed.headline,
        gates: [...timed.gates, ...gates],
        warnings: [...timed.warnings, ...caveatsOf(plan)],
      };
    } finally {
      await rm(evidenceDir, { recursive: true, force: true });
    }
  };
}
