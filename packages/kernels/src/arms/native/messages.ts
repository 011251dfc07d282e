/** The parts of the protocol that only the native backends and their worker understand. */
import { countSchema, gatherOperationSchema, kernelDeviceSchema, sha256Schema } from "@lanegate/schema";
import { z } from "zod";

const backendSchema = z.enum(["cpu", "cuda", "opencl"]);

/** A device is found by its UUID or PCI address where it has one, since hiding the others changes its index. */
export const nativeCardSchema = z.object({
  backend: backendSchema,
  index: countSchema,
  uuid: z.string().nullable(),
  pci: z.string().nullable(),
  architecture: z.string(),
  addon_sha256: sha256Schema,
  /** Name and version, or `null` if there is none. */
  compiler: z.string().nullable(),
  threads: countSchema.optional(),
});
export type NativeCard = z.infer<typeof nativeCardSchema>;

const extents = z.array(countSchema).optional();

export const geometrySchema = z.object({
  grid: extents,
  block: extents,
  sharedBytes: countSchema.optional(),
  dependent: z.boolean().optional(),
  alignmentBytes: countSchema.optional(),
});

const launchSchema = z.object({
  op: z.enum(["gather", "gather-finalize", "scale-add"]),
  entry: z.string(),
  /** Its share of the `load` step's payload, or `null` for a CPU kernel in the addon. */
  code_bytes: countSchema.nullable(),
  geometry: geometrySchema,
});
export type NativeLaunch = z.infer<typeof launchSchema>;

/** The launches of one call. */
export const nativeArmSchema = z.object({ gather: gatherOperationSchema, launches: z.array(launchSchema) });

const sourceSchema = z.object({
  backend: backendSchema,
  text: z.string(),
  path: z.string(),
  entry: z.string(),
  defines: z.record(z.string(), z.union([z.string(), z.number()])).optional(),
  flags: z.array(z.string()).readonly().optional(),
});

export const questionSchema = z.discriminatedUnion("about", [
  z.object({ about: z.literal("devices"), backend: backendSchema }),
  z.object({ about: z.literal("build"), card: nativeCardSchema, source: sourceSchema }),
  z.object({
    about: z.literal("callable"),
    device: kernelDeviceSchema,
    source: sourceSchema,
    sycl: z.boolean(),
    headers: z.array(z.string()).readonly(),
  }),
]);
export type Question = z.infer<typeof questionSchema>;

/** An expected failure keeps its kind, and so its exit code, on the way out of the worker. */
export const refusalSchema = z.object({
  refusal: z.object({ kind: z.enum(["input", "refused", "unavailable"]), code: z.string(), message: z.string() }),
});
