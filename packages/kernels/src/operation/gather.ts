import { readdir, rm, stat, utimes } from "node:fs/promises";
import { join } from "node:path";
import { type Corpus, corpusSpec } from "@lanegate/fixtures";
import type { CorpusSpec, GatherOperation, KernelSection, RouteMaps } from "@lanegate/schema";
import { findBuiltin } from "../arms/native/builtin.js";
import type { LaneOptions } from "../lane/lane.js";
import { ROLES } from "../roles.js";
import { hashCorpusFiles, locateCorpus, obtainCorpus, proveCorpus } from "../workload/corpus.js";
import { gatherInputs, gatherTensors } from "../workload/gather.js";
import { hostWorkload } from "../workload/host/examiner.js";
import type { Workload } from "../workload/workload.js";
import { type Operation, onlyCase } from "./operation.js";

const CORPORA_KEPT = 6;

/** The MoE gather on a corpus, with the host oracle as the reference. */
export const gatherOperation: Operation = {
  name: "the gather",
  keys: ["op", "corpus", "scale", "arithmetic"],
  hasOracle: true,
  judges: 0,
  async describe(options) {
    const place = await locateCorpus(options, options.cacheDir);
    const gather = gatherOf(options.section, place.spec);
    return {
      signature: { cases: [onlyCase(gatherTensors(gather), gatherValues(gather))], gather },
      audit: () => proveCorpus(place, options),
      open: (routeMaps) => open(gather, routeMaps, options),
    };
  },
  reopen: (plan, options) => open(plan.gather as GatherOperation, plan.workload.route_maps, options),
  identify: async (options) => hashCorpusFiles((await corpusOf(options)).dir),
  shorten(section, epochs) {
    const { corpus } = section;
    if (corpus?.dir !== undefined || corpus?.recipe === "laguna-m8-v1") return section;
    return { ...section, corpus: { ...corpus, epochs: Math.min(epochs, corpusSpec(corpus).epochs) } };
  },
  async tidy(options) {
    const { dir, cached } = await locateCorpus(options, options.cacheDir);
    if (cached) await keepRecent(options.cacheDir, dir);
  },
};

/** The numbers that an arm may ask for by name. */
export function gatherValues(gather: GatherOperation | null): Record<string, string> {
  if (gather === null) return {};
  const { op, tokens, topk, hidden, scale } = gather;
  const numbers = Object.entries({ tokens, topk, hidden, ...(op === "gather-finalize" && { scale }) });
  return Object.fromEntries(numbers.map(([name, value]) => [name, String(value)]));
}

function gatherOf(section: KernelSection, { dtype, tokens, topk, hidden, scale }: CorpusSpec): GatherOperation {
  const finalizes = ROLES.some((role) => findBuiltin(section[role].kernel)?.op === "gather-finalize");
  const op = section.op ?? (finalizes ? "gather-finalize" : "gather");
  const { arithmetic } = section;
  return { op, dtype, tokens, topk, hidden, scale: section.scale ?? scale, ...(arithmetic && { arithmetic }) };
}

async function corpusOf(options: LaneOptions): Promise<Corpus> {
  return obtainCorpus(await locateCorpus(options, options.cacheDir), options);
}

async function open(gather: GatherOperation, routeMaps: RouteMaps, options: LaneOptions): Promise<Workload[]> {
  const inputs = gatherInputs(gather, await corpusOf(options), routeMaps);
  return [hostWorkload({ ...inputs, setting: { values: gatherValues(gather) } })];
}

async function keepRecent(cacheDir: string, used: string): Promise<void> {
  await utimes(used, new Date(), new Date());
  const dirs = (await readdir(cacheDir))
    .filter((name) => name.startsWith("corpus-"))
    .map((name) => join(cacheDir, name));
  const aged = await Promise.all(dirs.map(async (dir) => ({ dir, usedMs: (await stat(dir)).mtimeMs })));
  for (const { dir } of aged.sort((a, b) => b.usedMs - a.usedMs).slice(CORPORA_KEPT))
    await rm(dir, { recursive: true });
}
