/** Judges a folder of problems and solutions. */
import { setMaxListeners } from "node:events";
import { argument, checkArguments, didYouMean } from "@lanegate/core";
import { makeFolder, resolveUserPath } from "@lanegate/host";
import { type KernelSection, kernelSectionSchema } from "@lanegate/schema";
import pLimit from "p-limit";
import { z } from "zod";
import { optionsArgument } from "../arguments.js";
import { KernelError } from "../errors.js";
import type { TimedOptions } from "../quick/common.js";
import { listSuite, type SuiteChoice, type SuiteItem } from "./items.js";
import { judgeItem } from "./judge-item.js";
import { filesDigest, readStored, type StoredItem, settingsDigest, writeStored } from "./store.js";
import { itemResult, type SuiteItemResult, type SuiteResult, summarise } from "./summary.js";

export interface SuiteOptions extends SuiteChoice, Omit<TimedOptions, "baseDir"> {
  /** Where each item's result is kept. One that is there already, for the same files and settings, is not redone. */
  readonly out: string;
  /** Keys of the `kernel` section for every item. A size counts only for the problems that have it. */
  readonly settings?: Partial<Omit<KernelSection, "problem" | "candidate">>;
  /** The names of the items to judge. All by default. */
  readonly only?: readonly string[];
  /** `check` times nothing; `merge` judges nothing, and reports what `out` holds. By default `bench`. */
  readonly work?: "bench" | "check" | "merge";
  /** How many items are checked at once. They are always timed one at a time. */
  readonly jobs?: number;
  /** Redo the items that have a result too. */
  readonly fresh?: boolean;
  readonly onItem?: (result: SuiteItemResult) => void;
}

const suiteArgument = z
  .object({
    out: argument.path,
    solutions: argument.path.optional(),
    kernel: argument.text.optional(),
    settings: argument.map.optional(),
    only: argument.words.optional(),
    work: z.enum(["bench", "check", "merge"]).optional(),
    jobs: z.int().positive().optional(),
    fresh: argument.flag.optional(),
    onItem: argument.callback.optional(),
  })
  .and(optionsArgument);

function chosen(items: SuiteItem[], only: readonly string[] | undefined): SuiteItem[] {
  const names = items.map(({ name }) => name);
  const unknown = only?.find((name) => !names.includes(name));
  if (unknown === undefined) return items.filter(({ name }) => only?.includes(name) ?? true);
  const advice = didYouMean(unknown, names) || "; --list names them";
  throw new KernelError("input", "invalid_workload", `the suite has no item ${unknown}${advice}`);
}

function sectionOf(
  { problem, kernel }: SuiteItem,
  { sizes = {}, ...settings }: NonNullable<SuiteOptions["settings"]>,
): KernelSection {
  const optional = Object.fromEntries(Object.entries(sizes).map(([name, value]) => [`${name}?`, value]));
  return { ...kernelSectionSchema.parse({ candidate: kernel }), ...settings, problem, sizes: optional };
}

function unusedSizes(results: readonly SuiteItemResult[], sizes: object = {}): string[] {
  const cases = results.flatMap((each) => each.cases);
  const unused = Object.keys(sizes).filter((name) => cases.length > 0 && !cases.some((each) => name in each.sizes));
  return unused.map((name) => `no problem has the size \`${name}\``);
}

/** A crash or a bad file ends only its own item. */
export async function judgeSuite(dir: string, options: SuiteOptions): Promise<SuiteResult> {
  checkArguments("judgeSuite", { dir: [argument.path, dir], options: [suiteArgument, options] });
  const { settings = {}, work = "bench", jobs = 1, only } = options;
  const out = resolveUserPath(options.out);
  const contents = await listSuite(dir, options);
  const items = chosen(contents.items, only);
  const settings_sha256 = settingsDigest({ ...settings, devices: options.devices });
  const stored = new Map<SuiteItem, StoredItem>();
  for (const item of items) {
    const found = await readStored(out, item);
    const holds =
      !options.fresh && found?.settings_sha256 === settings_sha256 && ["right", "wrong"].includes(found.outcome);
    if (found !== null && (work === "merge" || holds)) stored.set(item, found);
  }

  const judgeAll = async (due: SuiteItem[], timed: boolean, width: number): Promise<void> => {
    const stop = new AbortController();
    const signal = AbortSignal.any([stop.signal, ...(options.signal ? [options.signal] : [])]);
    // Each worker of each item listens.
    setMaxListeners(0, signal);
    let done = 0;
    const judge = async (item: SuiteItem): Promise<void> => {
      signal.throwIfAborted();
      options.onProgress?.({ task: `${timed ? "timing" : "checking"} ${item.name}`, done, total: due.length });
      const identity = { name: item.name, files_sha256: await filesDigest(item), settings_sha256 };
      const { devices, onAttempt } = options;
      const finding = await judgeItem(sectionOf(item, settings), timed, { devices, onAttempt, signal });
      const result: StoredItem = { schema_version: 1, ...identity, ...finding };
      await writeStored(out, result);
      stored.set(item, result);
      done++;
      if (timed || work === "check" || finding.outcome !== "right") options.onItem?.(itemResult(item, result));
    };
    await pLimit(width).map(due, (item) => judge(item).catch((error) => stop.abort(error)));
    signal.throwIfAborted();
  };

  if (work !== "merge") {
    makeFolder(out);
    const unjudged = (): SuiteItem[] => items.filter((item) => !stored.has(item));
    if (work === "check" || jobs > 1) await judgeAll(unjudged(), false, jobs);
    // Alone on the card, an item may have the memory that it lacked beside the others.
    const crowded = jobs > 1 ? items.filter((item) => stored.get(item)?.outcome === "undecided") : [];
    const untimed = items.filter((item) => stored.get(item)?.outcome === "right" && stored.get(item)?.speedup === null);
    await judgeAll([...unjudged(), ...crowded, ...(work === "bench" ? untimed : [])], work === "bench", 1);
  }
  const results = items.map((item) => itemResult(item, stored.get(item) ?? null));
  return summarise(results, only === undefined ? [...contents.warnings, ...unusedSizes(results, settings.sizes)] : []);
}
