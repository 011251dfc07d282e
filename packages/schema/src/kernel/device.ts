import { z } from "zod";

/** A device as its own driver describes it. What the driver does not tell is `null`. */
export const kernelDeviceSchema = z.object({
  name: z.string(),
  kind: z.enum(["cpu", "gpu"]),
  vendor: z.enum(["nvidia", "intel", "other"]),
  /** Lower-case hex digits, with no prefix or dashes. */
  uuid: z.string().nullable(),
  /** Such as `0000:3b:00.0`. */
  pci: z.string().nullable(),
  driver: z.string().nullable(),
  /** The last level. */
  cache_bytes: z.number().nullable(),
  keeps_subnormals: z.boolean().nullable(),
  /** Whether a cycle can be replayed as a graph. */
  graphs: z.boolean(),
});
export type KernelDevice = z.infer<typeof kernelDeviceSchema>;
