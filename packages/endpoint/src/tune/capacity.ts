import { join } from "node:path";
import {
  argument,
  checkArguments,
  counted,
  type Gate,
  keepsSecretsOut,
  type Verdict,
  type WorkOptions,
} from "@lanegate/core";
import { quantile } from "@lanegate/core/stats";
import { resolveUserPath } from "@lanegate/host";
import type { ServerSpec } from "@lanegate/schema";
import { type Probe, searchThreshold, type ThresholdResult } from "@lanegate/search";
import { z } from "zod";
import { measurePoint } from "../load/measure.js";
import { outputTokens, requestsOf } from "../load/metrics.js";
import { type LoadPoint, loadPoints, type PointSample, type Wave } from "../load/point.js";
import { ServerFailed, withLoadServer } from "../load/server.js";
import { requirePresent } from "../server/identity.js";
import { formatTuneFigure, overLoads } from "./figures.js";
import { checked, fileStamps, loadSettingsSchema, serverFrom } from "./plan.js";
import { checkTemplate, fillServer } from "./template.js";
import { briefly } from "./words.js";

/** A p95 needs this many requests, and a queue this many waves to show. */
const LEAST = { requests: 20, waves: 3 };

const capacitySettingsSchema = loadSettingsSchema
  .extend({
    /** Limits on the p95 of a whole answer, and of its first token. */
    max_latency_ms: z.number().positive().optional(),
    max_first_token_ms: z.number().positive().optional(),
    max_users: z.int().positive().default(256),
  })
  .refine(
    (each) => (each.max_latency_ms ?? each.max_first_token_ms) !== undefined,
    "give a limit on the latency, or on the first token",
  )
  .check(keepsSecretsOut);
export type CapacitySettings = z.input<typeof capacitySettingsSchema>;
type Settings = z.output<typeof capacitySettingsSchema>;

export interface CapacityOptions extends WorkOptions {
  /** A URL, or a command, which is started afresh for each try and may hold `{users}`. */
  readonly server: string | ServerSpec;
  readonly settings: CapacitySettings;
  /** Keeps each try and the server's log, so that a search that was stopped goes on. */
  readonly outDir?: string | undefined;
  readonly cwd?: string;
  readonly onProbe?: (probe: Probe) => void;
}

export interface Capacity {
  readonly verdict: Verdict;
  readonly headline: string;
  readonly gates: Gate[];
  readonly warnings: string[];
  readonly users: number | null;
  /** The fewest that broke a limit. */
  readonly fails_at: number | null;
  /** Their figures are the p95 of `latency` and `first-token` in ms, and `decode` and `throughput` in tokens a second. */
  readonly probes: readonly Probe[];
}

/** Finds the most users whose requests, all sent at once, keep the limits at every load. */
export async function findCapacity(options: CapacityOptions): Promise<Capacity> {
  checkArguments("findCapacity", {
    options: [
      argument.options({
        server: argument.anything,
        settings: argument.map,
        outDir: argument.path,
        cwd: argument.path,
        onProbe: argument.callback,
      }),
      options ?? null,
    ],
  });
  const { cwd = process.cwd(), signal, onProgress } = options;
  const [template, settings] = [serverFrom(options.server), checked(capacitySettingsSchema, options.settings)];
  const scales = JSON.stringify(template).includes("{users}");
  const started = template.command === undefined ? [] : [fillServer(template, { users: 1 })];
  for (const server of started) {
    checkTemplate(template, [scales ? { users: 1 } : {}]);
    requirePresent(server, cwd);
  }
  const dir = options.outDir && resolveUserPath(options.outDir, cwd);
  const serving = {
    cwd,
    signal,
    logPath: dir && join(dir, "server.log"),
    timeoutMs: settings.request_timeout,
    extraBody: settings.extra_body,
  };

  async function tryUsers(users: number): Promise<Omit<Probe, "value">> {
    const repeats = Math.max(LEAST.waves, Math.ceil(LEAST.requests / users));
    const isSettled = (waves: readonly Wave[]): boolean => isSurelyOver(waves, repeats * users, settings);
    const points = loadPoints({ ...settings, users: [users] });
    let isUp = false;
    try {
      return await withLoadServer(fillServer(template, { users }), serving, async ({ use }) => {
        isUp = true;
        const loads: PointSample[] = [];
        for (const point of points) {
          loads.push(await use((target) => measurePoint(target, point, { repeats, isSettled })));
        }
        return findingOf(points, loads, settings);
      });
    } catch (error) {
      if (!(error instanceof ServerFailed)) throw error;
      // One user has been served by now, so what differs is their number.
      const isOverloaded = users > 1 && (isUp || scales);
      return { verdict: isOverloaded ? "fail" : "unknown", reason: briefly(error.message), figures: {} };
    }
  }
  const probe = async (users: number): Promise<Omit<Probe, "value">> => {
    onProgress?.({ task: `trying ${counted(users, "user")}` });
    const found = await tryUsers(users);
    if (!signal?.aborted) options.onProbe?.({ value: users, ...found });
    return found;
  };
  const identity = {
    server: template,
    "programs and models": fileStamps(started, cwd),
    ...settings,
    max_users: undefined,
  };
  const found = await searchThreshold({ want: "largest", low: 1, high: settings.max_users }, probe, {
    dir,
    identity,
    signal,
  });
  const { verdict, value: users, failsAt, probes } = found;
  const headline = headlineOf(found);
  const gate = { id: "users_within_limits", verdict, mandatory: true, observed: users, threshold: 1, reason: headline };
  const isFlattered = probes.some(({ value, figures }) => value === users && (figures.output_share ?? 1) < 0.9);
  const warnings = isFlattered
    ? ["the server ended its answers early, so answers of the full --output would take longer"]
    : [];
  return { verdict, headline, gates: [gate], warnings, users, fails_at: failsAt, probes };
}

/** Whether so many requests broke a limit that the p95 of all `planned` would too. */
function isSurelyOver(waves: readonly Wave[], planned: number, settings: Settings): boolean {
  const requests = waves.flatMap((wave) => wave.requests);
  const { max_latency_ms: whole = Infinity, max_first_token_ms: first = Infinity } = settings;
  const late = [
    requests.filter((each) => each.total_ms > whole),
    requests.filter((each) => (each.first_token_ms ?? 0) > first),
  ];
  return late.some(({ length }) => length > 0.05 * planned + 1);
}

function findingOf(
  points: readonly LoadPoint[],
  loads: readonly PointSample[],
  settings: Settings,
): Omit<Probe, "value"> {
  const waits = loads.map((load) => requestsOf(load).flatMap(({ first_token_ms }) => first_token_ms ?? []));
  const figures = {
    latency: overLoads("latency", loads),
    "first-token": waits.every(({ length }) => length > 0)
      ? Math.max(...waits.map((each) => quantile(each, 0.95)))
      : null,
    decode: overLoads("decode", loads),
    throughput: overLoads("throughput", loads),
    output_share: Math.min(
      ...loads.map(
        (load, at) =>
          (outputTokens(requestsOf(load)) ?? Infinity) / requestsOf(load).length / (points[at]?.output ?? 1),
      ),
      1,
    ),
  };
  const limits = [
    { name: "p95 latency", value: figures.latency, most: settings.max_latency_ms },
    { name: "the first token's p95", value: figures["first-token"], most: settings.max_first_token_ms },
  ];
  for (const { name, value, most } of limits) {
    if (most === undefined || (value !== null && value <= most)) continue;
    if (value === null)
      return { verdict: "unknown", reason: `${name} could not be measured: the server does not stream`, figures };
    const reason = `${name} is ${formatTuneFigure("latency", value)}, over the limit of ${formatTuneFigure("latency", most)}`;
    return { verdict: "fail", reason, figures };
  }
  return { verdict: "pass", reason: `p95 latency is ${formatTuneFigure("latency", figures.latency)}`, figures };
}

function headlineOf({ verdict, value, failsAt, probes }: ThresholdResult): string {
  const why = probes.findLast((each) => each.verdict !== "pass" && (verdict === "unknown" || each.value === failsAt));
  if (verdict === "unknown") return `with ${counted(why?.value ?? 1, "user")} it could not be told: ${why?.reason}`;
  if (value === null) return `not even one user keeps the limits: ${why?.reason}`;
  const beyond = why === undefined ? "and no more were tried" : `but not ${failsAt}: ${why.reason}`;
  return `the limits hold for ${counted(value, "user")} at once, ${beyond}`;
}
