import { LanegateError } from "@lanegate/core";
import type { Campaign } from "@lanegate/schema";

/** A stage's part of the campaign. A campaign runs only the stages that it lists, so only a direct call can lack it. */
export function sectionOf<Key extends keyof Campaign>(campaign: Campaign, key: Key): NonNullable<Campaign[Key]> {
  const section = campaign[key];
  if (section == null) throw new LanegateError("input", "missing_section", `the campaign has no \`${key}\``);
  return section;
}
