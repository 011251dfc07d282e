import { countSchema, launchGroupSchema } from "@lanegate/schema";
import { z } from "zod";

/** What a worker answers to `profile`. A native one counts launches, and a PyTorch one counts calls. */
export const profileResultSchema = z.object({
  calls: countSchema.nullable(),
  driver: z.array(launchGroupSchema).nullable(),
  cpu_events: z.record(z.string(), z.number().nullable()),
});
export type ProfileResult = z.infer<typeof profileResultSchema>;
