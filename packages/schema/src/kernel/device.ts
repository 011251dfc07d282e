import { argument, checkArguments } from "@lanegate/core";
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

/** The UUID as the vendor's tools write it. */
export function vendorUuid(device: KernelDevice): string | null {
  checkArguments("vendorUuid", { device: [argument.having("uuid", "vendor"), device] });
  const { uuid, vendor } = device;
  const dashed = uuid?.replace(/^(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-") ?? null;
  return dashed !== null && vendor === "nvidia" ? `GPU-${dashed}` : dashed;
}
