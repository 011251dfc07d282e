import { fileURLToPath } from "node:url";
import type { Gate } from "@lanegate/core";
import { kernelSectionSchema, type StageMode } from "@lanegate/schema";
import { scratchDir } from "#testing/scratch";
import { onScriptedClock } from "#testing/scripted-clock";
import { judgePhaseA } from "../judge/judge.js";
import { prepareLane } from "../lane/prepare.js";
import { observePhaseA } from "../phase-a/observe.js";

const FAULTY = fileURLToPath(new URL("./faulty.c", import.meta.url));
export const EXAMPLES = fileURLToPath(new URL("../../../../apps/runner/examples/own-kernel/", import.meta.url));

const cacheDir = scratchDir();
export const WHERE = { baseDir: EXAMPLES, cacheDir };

export function faulty(defines: object = {}, keys: object = {}) {
  return { kernel: FAULTY, defines, ...keys };
}

/** A section with an odd, tiny shape: 8 epochs before timing and 8 after. */
export function small(keys: object) {
  const sizes = { corpus: { tokens: 3, topk: 4, hidden: 37, epochs: 16 }, timing: { blocks: 6, calls: 2, cycles: 3 } };
  return kernelSectionSchema.parse({ ...sizes, timeout: "2min", ...keys });
}

/** On a scripted clock, by which the `slow` arm loses. */
export async function phaseA(
  keys: object,
  mode: StageMode = "run",
  devices?: string[],
  slow: "control" | "candidate" = "control",
) {
  const lane = await prepareLane({ ...WHERE, section: small(keys), profile: "quick", audit: false, devices });
  const observations = await onScriptedClock(slow, () => observePhaseA(lane, { mode }));
  return { plan: lane.plan, observations, ...judgePhaseA(lane.plan, observations, mode) };
}

export function idsOf({ gates }: { gates: Gate[] }, verdict: Gate["verdict"]): string[] {
  return gates.filter((gate) => gate.verdict === verdict).map(({ id }) => id);
}

export function reasonOf({ gates }: { gates: Gate[] }, id: string): string | undefined {
  return gates.find((gate) => gate.id === id)?.reason;
}
