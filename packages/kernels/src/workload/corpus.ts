import { existsSync } from "node:fs";
import { readdir, rm } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { canonicalJson } from "@lanegate/core";
import { auditCorpus, type Corpus, corpusSpec, generateCorpus, openCorpus } from "@lanegate/fixtures";
import { resolveUserPath, sha256, sha256File, takeLock } from "@lanegate/host";
import type { CorpusAudit, CorpusSpec } from "@lanegate/schema";
import type { LaneContext } from "../arms/backend.js";
import { KernelError } from "../errors.js";

/** Where a lane's corpus is, or will be. */
export interface CorpusPlace {
  readonly dir: string;
  readonly spec: CorpusSpec;
  /** Whether it is ours to generate, and not a folder of the user's. */
  readonly cached: boolean;
}

export async function locateCorpus({ section, baseDir }: LaneContext, cacheDir: string): Promise<CorpusPlace> {
  const { dir, ...options } = section.corpus ?? {};
  if (dir !== undefined) {
    const corpus = await openCorpus(resolveUserPath(dir, baseDir));
    const [key, wanted] =
      Object.entries(options).find(([name, value]) => Reflect.get(corpus.spec, name) !== value) ?? [];
    if (key !== undefined) {
      const message = `the corpus in ${dir} has ${key} ${Reflect.get(corpus.spec, key)}, not ${wanted}`;
      throw new KernelError("input", "invalid_workload", message);
    }
    return { dir: corpus.dir, spec: corpus.spec, cached: false };
  }
  const spec = corpusSpec({ ...options, scale: options.recipe === "laguna-m8-v1" ? undefined : section.scale });
  return { dir: resolveUserPath(`corpus-${sha256(canonicalJson(spec)).slice(0, 12)}`, cacheDir), spec, cached: true };
}

/** Stage 0: generates the corpus if need be, and audits it with the wrong kernels. Throws unless it passes. */
export async function proveCorpus(place: CorpusPlace, context: LaneContext): Promise<CorpusAudit> {
  const { signal, onProgress } = context;
  const options = { ...place.spec, detection: true, arithmetic: context.section.arithmetic, signal, onProgress };
  let audit = await (place.cached ? generateCorpus : auditCorpus)(place.dir, options);
  if (place.cached && audit.damage.length > 0) {
    await rm(place.dir, { recursive: true });
    audit = await generateCorpus(place.dir, options);
  }
  if (audit.verdict !== "pass") {
    const reasons = audit.gates.filter((gate) => gate.mandatory && gate.verdict !== "pass").map((gate) => gate.reason);
    throw new KernelError(
      "refused",
      "invalid_workload",
      `the corpus in ${place.dir} fails its audit: ${reasons.join("; ")}`,
    );
  }
  // A work directory may be moved, so its own corpus is named without the path.
  return { ...audit, fixture: { ...audit.fixture, root: place.cached ? basename(place.dir) : place.dir } };
}

/** Generates it again if it was removed. Reading an epoch checks that epoch's hash. */
export async function obtainCorpus(place: CorpusPlace, { signal, onProgress }: LaneContext): Promise<Corpus> {
  const isWhole = (): boolean => existsSync(join(place.dir, "manifest.json"));
  while (place.cached && !isWhole()) {
    // Another command may be making the same corpus just now, and either's will do.
    signal?.throwIfAborted();
    const { release } = await takeLock(join(dirname(place.dir), ".lock"), "brief");
    if (release === undefined) continue;
    try {
      if (isWhole()) break;
      await rm(place.dir, { recursive: true, force: true });
      await generateCorpus(place.dir, { ...place.spec, detection: false, sync: false, signal, onProgress });
    } finally {
      await release();
    }
  }
  return openCorpus(place.dir);
}

/** By name. */
export async function hashCorpusFiles(dir: string): Promise<Record<string, string>> {
  const names = (await readdir(dir)).filter((name) => /\.bin$|^(manifest|analysis)\.json$/.test(name)).sort();
  return Object.fromEntries(await Promise.all(names.map(async (name) => [name, await sha256File(join(dir, name))])));
}
