import { canonicalJson, checkArguments, grouped } from "@lanegate/core";
import { z } from "zod";
import { SearchError } from "./errors.js";

const MAX_SETTINGS = 10_000;

export const settingSchema = z.record(z.string(), z.union([z.string(), z.number(), z.boolean()]));
/** One value of each axis. */
export type Setting = z.infer<typeof settingSchema>;
export type Axes = Readonly<Record<string, readonly Setting[string][]>>;

/** Every combination, with the last axis changing fastest. */
export function settingsOf(axes: Axes): Setting[] {
  checkArguments("settingsOf", { axes: [z.record(z.string(), z.array(settingSchema.valueType)), axes] });
  const lists = Object.entries(axes).map(([name, values]) => ({ name, values: [...new Set(values)] }));
  if (lists.length === 0) throw new SearchError("bad_search", "a search needs at least one axis");
  const empty = lists.find(({ values }) => values.length === 0);
  if (empty !== undefined) throw new SearchError("bad_search", `the axis \`${empty.name}\` has no values`);
  const total = lists.reduce((count, { values }) => count * values.length, 1);
  if (total > MAX_SETTINGS) {
    throw new SearchError(
      "bad_search",
      `${grouped(total)} settings are more than the limit of ${grouped(MAX_SETTINGS)}`,
    );
  }
  return lists.reduce<Setting[]>(
    (all, { name, values }) => all.flatMap((each) => values.map((value) => ({ ...each, [name]: value }))),
    [{}],
  );
}

/** Equal for equal settings, whatever the order of their keys. */
export function keyOf(setting: Setting): string {
  return canonicalJson(setting);
}

/** `ub=512 kv=q8_0` */
export function labelOf(setting: Setting): string {
  checkArguments("labelOf", { setting: [settingSchema, setting] });
  return Object.entries(setting)
    .map((pair) => pair.join("="))
    .join(" ");
}
