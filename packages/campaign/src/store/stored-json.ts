import { checkValue, formatPath, isNewerFormat, messageOf, parseJson } from "@lanegate/core";
import { CAMPAIGN_FORMAT_VERSION } from "@lanegate/schema";
import type { ZodType } from "zod";
import { CampaignError } from "../errors.js";

/** How Lanegate writes a JSON file. */
export function storedText(value: unknown): string {
  return `${JSON.stringify(value, null, 2)}\n`;
}

/** Reads a stored document. Its version is looked at first, since a newer format may differ in any way. */
export function parseStored<Value>(schema: ZodType<Value>, text: string, name: string): Value {
  let value: unknown;
  try {
    value = parseJson(text, { name });
  } catch (cause) {
    throw new CampaignError("damaged_evidence", messageOf(cause), { cause });
  }
  const version = typeof value === "object" && value !== null && "schema_version" in value && value.schema_version;
  if (typeof version === "number" && version > CAMPAIGN_FORMAT_VERSION) {
    throw newerFormat(`${name} has format version ${version}`, CAMPAIGN_FORMAT_VERSION);
  }
  return checkStored(schema, value, name);
}

export function checkStored<Value>(schema: ZodType<Value>, value: unknown, name: string): Value {
  const checked = checkValue(schema, value);
  if (checked.faults === undefined) return checked.value;
  const faults = checked.faults.slice(0, 3).map(({ path, message }) => `${formatPath(path)} ${message}`.trim());
  const code = checked.faults.some(isNewerFormat) ? "newer_format" : "damaged_evidence";
  throw new CampaignError(code, `${name}: ${faults.join("; ")}`);
}

export function newerFormat(what: string, known: number): CampaignError {
  return new CampaignError("newer_format", `${what}, and this release knows only up to ${known}; upgrade Lanegate`);
}
