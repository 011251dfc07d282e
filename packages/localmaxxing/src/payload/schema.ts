import { jsonValueSchema } from "@lanegate/core";
import { sha256Schema } from "@lanegate/schema";
import { z } from "zod";

function each<const Name extends string, Schema extends z.ZodType>(names: readonly Name[], schema: Schema) {
  return Object.fromEntries(names.map((name) => [name, schema.optional()])) as Record<Name, z.ZodOptional<Schema>>;
}

const text = (most: number) => z.string().min(1).max(most);
const positive = z.number().positive();
const whole = z.int({
  error: ({ input }) => (typeof input === "number" ? "expected a whole number; round a median" : undefined),
});
const count = whole.nonnegative();

export const engineFlagsSchema = z.looseObject({
  commandSnippet: z.string(),
  gpuLayers: whole.optional(),
  ...each(
    ["tensorParallel", "pipelineParallel", "cpuLayers", "kvCacheSizeMb", "prefillChunkSize", "maxRunningSeqs"],
    count,
  ),
  ...each(
    ["numParallel", "concurrency", "specNumTokens", "specNgramSize", "specDraftTp", "specDraftWindowSize"],
    count,
  ),
  ...each(["mtpDraftLayers", "specDraftTokens", "specAcceptedTokens", "mirostat"], count),
  topK: whole.optional(),
  ...each(
    ["gpuMemUtil", "specAcceptanceRate"],
    z.number().min(0).max(1, "expected a fraction from 0 to 1, not a percentage"),
  ),
  specMeanAcceptedLength: z.number().min(1).optional(),
  ...each(["cpuOffloadGb", "ropeScale", "yarnExtFactor", "schedulerDelayFactor"], z.number()),
  ...each(["temperature", "topP", "minP", "repeatPenalty"], z.number()),
  ...each(["prefixCaching", "flashAttn", "chunkedPrefill", "contBatching", "specDecoding", "mtpEnabled"], z.boolean()),
  ...each(["splitMode", "kvCacheDtype", "attentionBackend", "ropeScaling", "engineQuant", "sglangQuant"], z.string()),
  ...each(["specMethod", "specModel", "specDraftModel", "extraFlags"], z.string()),
});

const hardwareFields = z.looseObject({
  hwClass: z.enum(["DISCRETE_GPU", "UNIFIED", "CPU_ONLY"]),
  ...each(["gpuName", "chipVendor", "chipFamily", "chipVariant", "cpu", "os"], z.string().min(1)),
  ...each(["vramGb", "unifiedMemoryGb", "npuTops", "ramGb", "powerWatts"], positive),
  gpuCount: whole.positive().optional(),
  gpus: z
    .array(
      z.looseObject({
        ...each(["gpuName", "name"], z.string().min(1)),
        vramGb: positive,
        count: whole.positive().optional(),
      }),
    )
    .min(1)
    .optional(),
});
export const HARDWARE_KEYS = Object.keys(hardwareFields.shape);

export const payloadSchema = z.looseObject({
  hfId: text(256).regex(/^[\w.-]+\/[\w.-]+$/, "expected a Hugging Face id, such as Qwen/Qwen3-8B"),
  modelRevision: text(128).optional(),
  hardware: hardwareFields,
  engineName: text(64),
  engineVersion: z.string().max(512).optional(),
  engineRepository: z
    .url({ protocol: /^https?$/ })
    .max(512)
    .optional(),
  engineBuild: z.string().max(256).optional(),
  engineCommit: z
    .string()
    .regex(/^[0-9a-f]{7,64}$/i, "expected 7 to 64 hex digits")
    .optional(),
  quantization: text(64),
  backend: text(64).optional(),
  tokSOut: positive,
  ...each(["ttftMs", "tokSPrefill", "tokSTotal", "peakVramGb"], positive),
  ...each(["promptTokens", "outputTokens", "prefillTokens"], count),
  ...each(["contextLength", "batchSize"], whole.positive()),
  gpuPowerWatts: z.array(positive).optional(),
  hardwareCost: z
    .array(
      z.looseObject({
        component: z.string().min(1),
        condition: z.enum(["NEW", "USED"]),
        yearPurchased: whole.optional(),
        price: z.number().nonnegative(),
        currency: z.string().regex(/^[A-Za-z]{3}$/, "expected a three-letter currency"),
      }),
    )
    .optional(),
  notes: z.string().max(2000).optional(),
  submittedWith: z.string().optional(),
  ...each(["promptSha256", "outputSha256"], sha256Schema),
  promptSample: z.string().max(2000).optional(),
  outputSample: z.string().optional(),
  engineTimingsRaw: z
    .record(z.string(), jsonValueSchema)
    .refine((raw) => Buffer.byteLength(JSON.stringify(raw)) <= 8192, "expected at most 8192 bytes as JSON")
    .optional(),
  engineFlags: engineFlagsSchema.optional(),
});

/** The body of a submission. */
export type Payload = z.infer<typeof payloadSchema>;
export type Hardware = Payload["hardware"];

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}
