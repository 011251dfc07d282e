import { stat } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { argument, checkArguments } from "@lanegate/core";
import { resolveUserPath } from "@lanegate/host";
import type { KernelSection } from "@lanegate/schema";
import { optionsArgument } from "../arguments.js";
import { inWorkshop } from "../arms/workshop.js";
import { stockWorkshop } from "../lane/cards.js";
import { ROLES } from "../roles.js";
import type { QuickOptions } from "./common.js";

const POLL_MS = 20;

/**
 * Calls `judge`, and again whenever a file of an arm or of the problem is saved, until `signal` aborts or `judge`
 * throws. `judge` passes its options on to `checkKernel` or `benchKernel`. They then find the reference warm, and new
 * workers waiting with the card open.
 */
export async function watchKernel(
  section: KernelSection,
  options: QuickOptions,
  judge: (options: QuickOptions) => Promise<void>,
): Promise<void> {
  checkArguments("watchKernel", {
    section: [argument.object, section],
    options: [optionsArgument, options],
    judge: [argument.callback, judge],
  });
  const { baseDir = process.cwd(), signal } = options;
  // A file that does not parse tells nothing of its imports, but is watched all the same.
  const named = [section.problem, ...ROLES.map((role) => section[role].kernel.split(":")[0])];
  await inWorkshop(options, async (within) => {
    const { workshop } = within;
    workshop.isWatched = true;
    for (const path of named) if (path) workshop.files.add(resolveUserPath(path, baseDir));
    while (!signal?.aborted) {
      const startedMs = Date.now();
      const before = await changeTimes(workshop.files);
      await judge(within);
      workshop.nextRound();
      stockWorkshop({ section, baseDir, signal, workshop }, ROLES, "again");
      const isChanged = ([path, ms]: [string, number]): boolean =>
        before.has(path) ? ms !== before.get(path) : ms > startedMs;
      while (!signal?.aborted && ![...(await changeTimes(workshop.files))].some(isChanged)) await sleep(POLL_MS);
      // An editor may save in several steps.
      await sleep(POLL_MS);
    }
  });
}

/** 0 for a file that is not there. */
async function changeTimes(paths: Iterable<string>): Promise<Map<string, number>> {
  const timeOf = async (path: string): Promise<[string, number]> => [
    path,
    (await stat(path).catch(() => null))?.ctimeMs ?? 0,
  ];
  return new Map(await Promise.all([...paths].map(timeOf)));
}
