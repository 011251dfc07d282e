/** One file for each item's result, so that any number of processes and hosts can fill one folder. */
import { join } from "node:path";
import { canonicalJson, checkValue, isNewerFormat, type JsonValue, parseJson, versionSchema } from "@lanegate/core";
import { readText, sha256, sha256File, writeFileDurably } from "@lanegate/host";
import { kernelFiguresSchema } from "@lanegate/schema";
import { z } from "zod";
import { KernelError } from "../errors.js";
import type { SuiteItem } from "./items.js";

const storedSchema = z.strictObject({
  schema_version: versionSchema(1),
  name: z.string(),
  /** Of the problem's file and the solution's. */
  files_sha256: z.string(),
  settings_sha256: z.string(),
  /** `wrong` takes in a crash; `unreadable` is the problem's fault, and `undecided` the machine's. */
  outcome: z.enum(["right", "wrong", "unreadable", "undecided"]),
  reason: z.string(),
  warnings: z.array(z.string()),
  device: z.string().nullable(),
  /** The control's time over the solution's, as the geometric mean of the cases. */
  speedup: z.object({ median: z.number(), low: z.number(), high: z.number(), confidence: z.number() }).nullable(),
  cases: kernelFiguresSchema.shape.cases.unwrap(),
});
export type StoredItem = z.infer<typeof storedSchema>;

function pathOf(dir: string, { name }: Pick<SuiteItem, "name">): string {
  return join(dir, "items", `${name.replace(/[^\w.-]+/g, "_").slice(-80)}.${sha256(name).slice(0, 8)}.result`);
}

export async function filesDigest({ problem, kernel }: SuiteItem): Promise<string> {
  const digests = [problem, kernel.replace(/:\w+$/, "")].map((path) => sha256File(path).catch(() => kernel));
  return sha256((await Promise.all(digests)).join(" "));
}

export function settingsDigest(settings: unknown): string {
  return sha256(canonicalJson(JSON.parse(JSON.stringify(settings)) as JsonValue));
}

/** Null where there is none that speaks of the item's files as they are now. */
export async function readStored(dir: string, item: SuiteItem): Promise<StoredItem | null> {
  const path = pathOf(dir, item);
  const checked = checkValue(
    storedSchema,
    await readText(path)
      .then(parseJson)
      .catch(() => null),
  );
  const newer = checked.faults?.find(isNewerFormat);
  if (newer) throw new KernelError("input", "invalid_workload", `${path}: schema_version ${newer.message}`);
  return checked.faults === undefined && checked.value.files_sha256 === (await filesDigest(item))
    ? checked.value
    : null;
}

export function writeStored(dir: string, stored: StoredItem): Promise<void> {
  return writeFileDurably(pathOf(dir, stored), `${JSON.stringify(stored)}\n`);
}
