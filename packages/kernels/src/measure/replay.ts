import { POISON_BYTES } from "../arms/buffers.js";
import { KernelError } from "../errors.js";
import { discrepancyOf } from "../judge/compare.js";
import type { Pair } from "./pair.js";

export const MISSED_BY_GRAPH =
  "an arm is right when it is called, and wrong when a graph of it is replayed, as happens to work on the default stream: launch on PyTorch's current stream, or set timing.mode to eager";

/** Refuses a candidate that a graph captures only in part. That raises nothing, and would fail its campaign's one run. */
export async function requireReplay(pair: Pair): Promise<void> {
  const { plan } = pair.lane;
  if (plan.timing.mode !== "graph") return;
  pair.when = "as it would be timed";
  const candidate = pair.arm("candidate");
  const run = { calls: [0], cycles: 1, mode: "graph" as const };
  if (plan.problem === undefined) {
    await candidate.take({ ...run, poison: null, unseen: true });
    return;
  }
  const sample = await pair.sample({ kind: "fresh", number: 0 });
  await candidate.write([sample]);
  const isRight = async (mode: "eager" | "graph"): Promise<boolean> => {
    // What the graph misses runs once while it is captured, so only a later replay tells.
    const seen = await candidate.take({ ...run, mode, before: [{ do: "run", ...run, mode }], poison: POISON_BYTES[0] });
    const trial = await pair.trial(null, 0, [sample], { control: [], candidate: [seen] }, []);
    return discrepancyOf(trial, "candidate", plan.exactness) === null;
  };
  if (!(await isRight("graph")) && (await isRight("eager")))
    throw new KernelError("input", "invalid_arm", MISSED_BY_GRAPH);
}
