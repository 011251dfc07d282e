/** What the coordinator asks a Node worker, to have a user's function compiled for a card. */
import { kernelDeviceSchema } from "@lanegate/schema";
import { z } from "zod";

export const builtCallableSchema = z.object({
  binary_base64: z.string(),
  compiler: z.string(),
  flags: z.array(z.string()),
  log: z.string(),
  form: z.enum(["library", "module", "program"]),
  symbol: z.string().nullable(),
  parameters: z.array(z.object({ name: z.string().nullable(), type: z.string() })).nullable(),
  takes_geometry: z.boolean(),
  /** The card as the language's own driver names it. */
  device: kernelDeviceSchema.pick({ name: true, kind: true, uuid: true }),
});
export type BuiltCallable = z.infer<typeof builtCallableSchema>;
