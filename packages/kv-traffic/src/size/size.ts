import { mkdtemp } from "node:fs/promises";
import { join } from "node:path";
import {
  argument,
  checkArguments,
  type Gate,
  grouped,
  keepsSecretsOut,
  type Verdict,
  type WorkOptions,
} from "@lanegate/core";
import { checkTemplate, EndpointError, fillServer, identifyServer, withServer } from "@lanegate/endpoint";
import { makeFolder, resolveUserPath } from "@lanegate/host";
import { type KvRun, type KvSettings, kvSettingsSchema, type ServerSpec } from "@lanegate/schema";
import { type Probe, searchThreshold, type ThresholdResult } from "@lanegate/search";
import { judgeKv } from "../judge/index.js";
import { checkSettings } from "../prepare.js";
import { runKv } from "../run.js";
import { restoreTimes } from "./times.js";

export interface KvSizeOptions extends WorkOptions {
  /** For each run's evidence. A search that was stopped goes on from it. */
  readonly outDir: string;
  /** The range, in the unit of the server's own flag: 1 to 8192 by default. */
  readonly min?: number | undefined;
  readonly max?: number | undefined;
  /** How close a size that restores must be to one that does not, as a share: 0.05 by default. */
  readonly tolerance?: number | undefined;
  readonly onProbe?: (probe: Probe) => void;
}

export interface KvSizeResult {
  readonly verdict: Verdict;
  readonly headline: string;
  readonly gates: Gate[];
  /** The smallest that restored. */
  readonly size: number | null;
  /** The largest below it that did not. */
  readonly fails_at: number | null;
  /** The server at that size. */
  readonly server: ServerSpec | null;
  readonly probes: readonly Probe[];
}

/** Finds the smallest `{size}` in a server's command at which a KV run still restores. Each try is a fresh start. */
export async function sizeKv(
  template: ServerSpec,
  settings: KvSettings,
  options: KvSizeOptions,
): Promise<KvSizeResult> {
  checkArguments("sizeKv", {
    template: [argument.object, template],
    settings: [argument.object, settings],
    options: [
      argument.options({
        outDir: argument.path,
        min: argument.number,
        max: argument.number,
        tolerance: argument.number,
        onProbe: argument.callback,
      }),
      options,
    ],
    "options.outDir": [argument.path, options?.outDir],
  });
  const { min = 1, max = 8192, tolerance = 0.05, signal, onProgress } = options;
  const dir = resolveUserPath(options.outDir);
  checkSettings(settings, kvSettingsSchema.check(keepsSecretsOut));
  checkTemplate(template, [{ size: max }]);
  const { files } = await identifyServer(fillServer(template, { size: max }), { signal, onProgress });

  async function trySize(size: number): Promise<Omit<Probe, "value">> {
    onProgress?.({ task: `trying a host cache of ${grouped(size)}` });
    makeFolder(dir);
    const outDir = await mkdtemp(join(dir, `size-${size}-`));
    const logPath = join(outDir, "server.log");
    let hasStarted = false;
    try {
      const run = await withServer(
        fillServer(template, { size }),
        { logPath, signal, extraBody: settings.extra_body },
        ({ client }) => {
          hasStarted = true;
          return runKv(client, settings, { model: template.model, outputLog: logPath, outDir, signal });
        },
      );
      return findingOf(run);
    } catch (error) {
      if (!(error instanceof EndpointError) || error.kind !== "unavailable") throw error;
      // A larger cache has started by now, so the server refuses this one as too small.
      const isTooSmall = !hasStarted && size < max && error.code === "server_exited";
      return { verdict: isTooSmall ? "fail" : "unknown", reason: error.message, figures: {} };
    }
  }
  const probe = async (size: number): Promise<Omit<Probe, "value">> => {
    const found = await trySize(size);
    if (!signal?.aborted) options.onProbe?.({ value: size, ...found });
    return found;
  };
  const identity = { server: template, "server's files": files, traffic: settings };
  const found = await searchThreshold({ want: "smallest", low: min, high: max, tolerance }, probe, {
    dir,
    identity,
    signal,
  });
  const { verdict, value: size, failsAt, probes } = found;
  const headline = headlineOf(found);
  const gate = {
    id: "restores",
    verdict,
    mandatory: true,
    observed: size,
    threshold: { at_most: max },
    reason: headline,
  };
  const server = size === null ? null : fillServer(template, { size });
  return { verdict, headline, gates: [gate], size, fails_at: failsAt, server, probes };
}

/** Only a missed restore says that a cache is too small. Any other trouble would be there at every size. */
function findingOf(run: KvRun): Omit<Probe, "value"> {
  const { verdict, gates, advice, decision } = judgeKv(run);
  const times = restoreTimes(run);
  const figures = {
    cold_ms: times?.coldMs ?? null,
    after_pressure_ms: times?.restoredMs ?? times?.firstBranchMs ?? null,
  };
  const restore = gates.find(({ id }) => id === "host_restore") as Gate;
  if (verdict === "pass" && restore.verdict === "pass") return { verdict, reason: restore.reason, figures };
  const miss = [restore, ...gates.filter(({ id }) => id === "cached_continuation")].find(
    (gate) => gate.verdict === "fail",
  );
  if (miss !== undefined || run.stopped?.cause === "not_captured")
    return { verdict: "fail", reason: miss?.reason ?? decision, figures };
  return { verdict: "unknown", reason: [`${decision}.`, advice[0]?.why, advice[0]?.next].join(" ").trim(), figures };
}

function headlineOf({ verdict, value, failsAt, probes }: ThresholdResult): string {
  const last = probes.at(-1) as Probe;
  if (verdict === "unknown") return `at a size of ${grouped(last.value)} it could not be told: ${last.reason}`;
  if (value === null)
    return `even a size of ${grouped(failsAt ?? last.value)} does not restore (${last.reason}); try a larger range`;
  const below = failsAt === null ? "which is the least that was asked for" : `and ${grouped(failsAt)} does not`;
  return `a host cache of ${grouped(value)} restores, ${below}`;
}
