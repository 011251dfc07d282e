import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { kernelSectionSchema, type StageMode } from "@lanegate/schema";
import { scratchDir } from "#testing/scratch";
import { onScriptedClock } from "#testing/scripted-clock";
import { judgePhaseA } from "../../judge/judge.js";
import { prepareLane } from "../../lane/prepare.js";
import { observePhaseA } from "../../phase-a/observe.js";

export function folderWith(files: Record<string, string>): string {
  const dir = scratchDir();
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, name)), { recursive: true });
    writeFileSync(join(dir, name), text);
  }
  return dir;
}

export function smallLane(baseDir: string, keys: object, devices?: string[]) {
  const timing = { blocks: 2, cycles: 2, calls: 3, warmup_cycles: 1 };
  const section = kernelSectionSchema.parse({
    backend: "torch",
    torch: { device: "cpu" },
    nan: "class",
    timing,
    ...keys,
  });
  return prepareLane({ section, baseDir, cacheDir: join(baseDir, "cache"), profile: "quick", audit: false, devices });
}

/** A short Phase A, on a scripted clock by which the candidate wins. */
export async function phaseA(baseDir: string, keys: object, mode: StageMode = "run") {
  const lane = await smallLane(baseDir, keys);
  const observations = await onScriptedClock("control", () => observePhaseA(lane, { mode }));
  const judgement = judgePhaseA(lane.plan, observations, mode);
  const faults = judgement.gates.filter(({ mandatory, verdict }) => mandatory && verdict !== "pass");
  return { ...judgement, card: observations.cards[0], faults };
}
