import { statSync } from "node:fs";
import { argument, checkArguments, checkValue, faultText, keepsSecretsOut } from "@lanegate/core";
import { findProgram, resolveUserPath } from "@lanegate/host";
import { type ServerSpec, storedServerSchema } from "@lanegate/schema";
import { type Axes, type Setting, settingsOf } from "@lanegate/search";
import { z } from "zod";
import { compareSettingsSchema } from "../compare/settings.js";
import { EndpointError } from "../errors.js";
import { metricNameSchema } from "../load/metrics.js";
import { parseServer } from "../server/command.js";
import { filesNamedBy } from "../server/files.js";
import { requirePresent } from "../server/identity.js";
import { resolveLaunch } from "../server/launch.js";
import { checkTemplate, fillServer } from "./template.js";

const shared = compareSettingsSchema.shape;
const limit = z.number().positive().optional();

/** The keys that describe a load, as in a comparison. */
export const loadSettingsSchema = compareSettingsSchema.pick({
  prompt: true,
  depth: true,
  output: true,
  request_timeout: true,
  extra_body: true,
});

const tuneSettingsSchema = loadSettingsSchema
  .extend({
    users: shared.users,
    goal: metricNameSchema.default("decode"),
    /** `same` by default, unless `max_drift` takes its place. */
    quality: shared.quality.unwrap().optional(),
    suite: shared.suite,
    quality_tokens: shared.quality_tokens,
    quality_depth: shared.quality_depth,
    /** The mean KL divergence from the baseline, in nats. */
    max_drift: limit,
    max_memory_bytes: limit,
    max_card_memory_bytes: limit,
    /** Of the p95, at every load. */
    max_latency_ms: limit,
  })
  .check(keepsSecretsOut);
export type EndpointTuneSettings = z.input<typeof tuneSettingsSchema>;

export interface TuneRequest {
  /** A command on one line, or a server's declaration, with `{name}` for each axis. */
  readonly server: string | ServerSpec;
  readonly axes: Axes;
  /** What the winner must beat. An axis left out has its first value. By default, the first setting that runs. */
  readonly baseline?: Setting | undefined;
  readonly settings?: EndpointTuneSettings;
  /** Where commands run, and relative paths start. */
  readonly cwd?: string;
}

export interface TunePlan {
  readonly template: ServerSpec;
  readonly grid: readonly Setting[];
  readonly baseline: Setting | undefined;
  readonly settings: z.output<typeof tuneSettingsSchema>;
  readonly cwd: string;
}

export function checked<Value>(schema: z.ZodType<Value>, value: unknown): Value {
  const result = checkValue(schema, value);
  if (result.faults === undefined) return result.value;
  throw new EndpointError("bad_request", result.faults.map(faultText).join("\n"));
}

export function serverFrom(given: string | ServerSpec): ServerSpec {
  return typeof given === "string" ? parseServer(given) : checked(storedServerSchema, given);
}

/** Checks a request, and lists its settings. It starts nothing. */
export function planEndpointTune(request: TuneRequest): TunePlan {
  checkArguments("planEndpointTune", { request: [argument.having("server", "axes"), request] });
  const { server, axes, baseline: given, cwd = process.cwd() } = request;
  const settings = checked(tuneSettingsSchema, request.settings ?? {});
  if (settings.quality === "off" && settings.max_drift !== undefined) {
    throw new EndpointError("bad_request", "a limit on drift needs the quality check, which is off");
  }
  const [template, grid] = [serverFrom(server), settingsOf(axes)];
  const stray = Object.keys(given ?? {}).find((name) => !Object.hasOwn(axes, name));
  if (stray !== undefined)
    throw new EndpointError("bad_request", `the baseline names \`${stray}\`, which is not an axis`);
  const baseline = given && { ...grid[0], ...given };
  checkTemplate(template, [...grid, ...(baseline ? [baseline] : [])]);
  requireAnyPresent(baseline ? [baseline] : grid, template, cwd);
  return { template, grid, baseline, settings, cwd };
}

/** A program or model that only some settings lack makes rows. One that all lack is a typo. */
function requireAnyPresent(settings: readonly Setting[], template: ServerSpec, cwd: string): void {
  const faults: unknown[] = [];
  for (const setting of settings) {
    try {
      requirePresent(fillServer(template, setting), cwd);
      return;
    } catch (error) {
      faults.push(error);
    }
  }
  throw faults[0];
}

/** The size and time of each program and model, which tell a rebuild without reading gigabytes. */
export function fileStamps(servers: readonly ServerSpec[], cwd: string): Record<string, string> {
  const paths = servers.flatMap((server) => {
    const launch = resolveLaunch(server, 0, process.env);
    const [program = ""] = launch.command;
    const path = findProgram(program.includes("/") ? resolveUserPath(program, cwd) : program, launch.env);
    return [...(path === null ? [] : [path]), ...filesNamedBy(launch, Object.keys(server.env ?? {}), cwd)];
  });
  const stampOf = (path: string): string => {
    const { size, mtimeMs } = statSync(path);
    return `${size} bytes at ${Math.floor(mtimeMs / 1000)}`;
  };
  return Object.fromEntries([...new Set(paths)].map((path) => [path, stampOf(path)]));
}
