import { argument, checkArguments } from "@lanegate/core";
import type { StageSections } from "@lanegate/schema";
import type { Stage } from "./stage.js";

/** What these stages add to the campaign file, for `validateValue` and `campaignJsonSchema`. */
export function sectionsOf(stages: readonly Stage[]): StageSections {
  checkArguments("sectionsOf", { stages: [argument.listOf(argument.having("name")), stages] });
  return Object.fromEntries(
    stages.flatMap(({ name, sectionSchema }) => (sectionSchema ? [[name, sectionSchema]] : [])),
  );
}
