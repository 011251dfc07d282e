import { argument, checkArguments } from "@lanegate/core";
import { z } from "zod";
import { campaignSchemaWith, type StageSections } from "./campaign/file.js";

/** A key with nothing after it, which YAML reads as null, asks for every default of these. */
const MAY_BE_EMPTY = ["preflight", "counters"];

/** The JSON Schema of `campaign.yaml` as it is written, which gives editors completion and hover help. */
export function campaignJsonSchema(sections: StageSections = {}): Record<string, unknown> {
  checkArguments("campaignJsonSchema", { sections: [argument.object, sections] });
  const schema = z.toJSONSchema(campaignSchemaWith(sections), { io: "input", target: "draft-7" });
  for (const key of MAY_BE_EMPTY) Object.assign(schema.properties?.[key] ?? {}, { type: ["object", "null"] });
  return { title: "Lanegate campaign", ...schema };
}
