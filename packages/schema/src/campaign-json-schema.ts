import { z } from "zod";
import { campaignSchema } from "./campaign/file.js";

/** The JSON Schema of `campaign.yaml` as it is written, which gives editors completion and hover help. */
export function campaignJsonSchema(): Record<string, unknown> {
  return { title: "Lanegate campaign", ...z.toJSONSchema(campaignSchema, { io: "input", target: "draft-7" }) };
}
