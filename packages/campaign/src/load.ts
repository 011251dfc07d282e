import { existsSync, statSync } from "node:fs";
import { dirname, join, parse } from "node:path";
import { argument, checkArguments, checkValue, formatPath, parseWith } from "@lanegate/core";
import { readDocument, resolveUserPath } from "@lanegate/host";
import { type Campaign, campaignSchemaWith } from "@lanegate/schema";
import type { ZodType } from "zod";
import { widerOptionsArgument } from "./arguments.js";
import { CampaignError } from "./errors.js";
import { sectionsOf } from "./stage/sections.js";
import type { Stage } from "./stage/stage.js";
import { JOURNAL, WORK_DIR_SUFFIX } from "./store/layout.js";

/** Values that take the place of the campaign file's. */
export interface Overrides {
  /** For `kernel.backend`. */
  readonly backend?: string;
  readonly devices?: readonly string[];
}

export interface LoadedCampaign {
  readonly campaign: Campaign;
  /** The file's folder, where its relative paths start. */
  readonly baseDir: string;
}

/** Reads a campaign in YAML or JSON, which may list `stages` too. Each fault is named with its file and line. */
export async function loadCampaign(
  file: string,
  overrides: Overrides = {},
  stages: readonly Stage[] = [],
): Promise<LoadedCampaign> {
  checkArguments("loadCampaign", {
    file: [argument.path, file],
    overrides: [widerOptionsArgument, overrides],
    stages: [argument.listOf(argument.having("name")), stages],
  });
  const schema = campaignSchemaWith(sectionsOf(stages));
  const document = await readDocument(file);
  const value = overridden(document.value, overrides);
  refuseBadOverrides(schema, value, overrides);
  const campaign = parseWith(schema, { ...document, value });
  return { campaign, baseDir: dirname(resolveUserPath(file)) };
}

function overridden(value: unknown, { backend, devices }: Overrides): unknown {
  if (!isMapping(value)) return value;
  const result = devices === undefined ? value : { ...value, devices };
  if (backend === undefined) return result;
  if (value.kernel === undefined) {
    throw new CampaignError("bad_option", "a backend was given, but the campaign has no `kernel` stage");
  }
  const kernel = value.kernel ?? {};
  return isMapping(kernel) ? { ...result, kernel: { ...kernel, backend } } : result;
}

/** A fault in a flag is on no line of the file. */
function refuseBadOverrides(schema: ZodType, value: unknown, { backend, devices }: Overrides): void {
  for (const { path, message } of checkValue(schema, value).faults ?? []) {
    const inBackend = backend !== undefined && formatPath(path) === "kernel.backend";
    const inDevices = devices !== undefined && path[0] === "devices";
    if (!inBackend && !inDevices) continue;
    throw new CampaignError("bad_option", `the ${inBackend ? "backend" : "devices"} given: ${message}`);
  }
}

function isMapping(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** `NAME.lanegate` beside `NAME.yaml`, unless the file is the `campaign.yaml` of a work directory. */
export function defaultWorkDir(file: string): string {
  const { dir, name } = parse(resolveUserPath(file));
  return name === "campaign" && existsSync(join(dir, JOURNAL)) ? dir : join(dir, name + WORK_DIR_SUFFIX);
}

/** The work directory that a user means by one, by a file in one, or by a campaign file or its folder. */
export function findWorkDir(path: string): string {
  const given = resolveUserPath(path);
  const isFile = existsSync(given) && statSync(given).isFile();
  const guesses = isFile ? [defaultWorkDir(given), dirname(given)] : [given, join(given, `campaign${WORK_DIR_SUFFIX}`)];
  return guesses.find((dir) => existsSync(join(dir, JOURNAL))) ?? given;
}
