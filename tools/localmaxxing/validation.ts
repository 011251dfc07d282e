// The stand-in's own idea of a valid body. It shares no code with the client, so that it can disagree with it.
import { createHash } from "node:crypto";
import { z } from "zod";

function optional(names: string, schema: z.ZodType): Record<string, z.ZodOptional> {
  return Object.fromEntries(names.split(/\s+/).map((name) => [name, schema.optional()]));
}

const BACKENDS = ["cuda", "rocm", "metal", "vulkan", "cpu", "openvino", "xpu", "tt-metal"];
const positive = z.number().positive();
const host = { ...optional("cpu os", z.string()), ...optional("ramGb powerWatts", positive) };
const gpuName = z.string().regex(/Arc|RTX|NVIDIA/, "GPU must match a supported hardware option");

// Unknown keys are dropped without a word, as the service drops them.
export const bodySchema = z
  .object({
    hfId: z.string().max(256),
    modelRevision: z.string().max(128).default("main"),
    engineName: z.string().max(64),
    quantization: z.string().max(64),
    backend: z.enum(BACKENDS, `Backend must be one of: ${BACKENDS.join(", ")}`).optional(),
    hardware: z.discriminatedUnion("hwClass", [
      z.object({
        hwClass: z.literal("DISCRETE_GPU"),
        gpuName,
        vramGb: positive,
        gpuCount: z.int().max(16).default(1),
        ...host,
      }),
      z.object({
        hwClass: z.literal("UNIFIED"),
        ...optional("chipVendor chipFamily chipVariant", z.string()),
        unifiedMemoryGb: positive,
        ...host,
      }),
      z.object({ hwClass: z.literal("CPU_ONLY"), ...host, cpu: z.string(), ramGb: positive }),
    ]),
    tokSOut: positive,
    ...optional("ttftMs tokSPrefill tokSTotal peakVramGb", positive),
    ...optional("promptTokens prefillTokens contextLength", z.int().nonnegative()),
    outputTokens: z.int().nonnegative().optional(),
    batchSize: z.int().positive().default(1),
    notes: z.string().max(2000).optional(),
    ...optional("engineVersion engineRepository engineBuild engineCommit submittedWith outputSha256", z.string()),
    promptSha256: z.string().optional(),
    promptSample: z.string().max(2000).optional(),
    outputSample: z.string().optional(),
    engineTimingsRaw: z.record(z.string(), z.unknown()).optional(),
    ...optional("gpuPowerWatts hardwareCost", z.array(z.unknown())),
    engineFlags: z
      .object({
        commandSnippet: z.string(),
        ...optional(
          `tensorParallel pipelineParallel gpuLayers cpuLayers prefillChunkSize maxRunningSeqs numParallel concurrency
           specNumTokens specDraftTokens specAcceptedTokens`,
          z.int(),
        ),
        ...optional("gpuMemUtil specAcceptanceRate temperature topP", z.number().nonnegative()),
        ...optional("prefixCaching flashAttn chunkedPrefill contBatching specDecoding mtpEnabled", z.boolean()),
        ...optional("kvCacheDtype attentionBackend specMethod specModel extraFlags", z.string()),
      })
      .optional(),
  })
  .refine(
    (body) => ["ttftMs", "tokSPrefill", "tokSTotal", "peakVramGb"].some((name) => name in body),
    "A second metric is required",
  );
export type Body = z.infer<typeof bodySchema>;

/** Each fault twice, and a nested one under its top-level field alone. */
export function validationFailure({ issues }: z.ZodError): object {
  const fieldErrors = issues.flatMap(({ path: [field], message }) =>
    field === undefined ? [] : { field: String(field), message },
  );
  const formErrors = issues.filter(({ path }) => path.length === 0).map(({ message }) => message);
  const byField = Object.fromEntries(fieldErrors.map(({ field, message }) => [field, [message]]));
  return { error: "Validation failed", details: { formErrors, fieldErrors: byField }, fieldErrors };
}

export interface Prompt {
  readonly id: string;
  readonly text: string;
  readonly sha256: string;
  readonly minOutputTokens: number;
}

const OWN_TEXT = "Describe how a lighthouse keeper would plan a year of maintenance, month by month.";

/** The service's real prompts are not ours to ship. */
export const OWN_PROMPT: Prompt = {
  id: "stand-in-v1",
  text: OWN_TEXT,
  sha256: createHash("sha256").update(OWN_TEXT).digest("hex"),
  minOutputTokens: 256,
};

export function verificationIssues(body: Body, prompts: readonly Prompt[]): string[] {
  const prompt = prompts.find(({ sha256 }) => sha256 === body.promptSha256);
  const issues = [
    (prompt === undefined || !body.promptSample?.endsWith(prompt.text)) && "not a canonical prompt",
    (!body.outputSample || !body.engineTimingsRaw) && "no output sample or raw timings",
    (body.batchSize !== 1 || (body.outputTokens ?? 0) < 256) && "not one stream of at least 256 tokens",
  ];
  return issues.filter((issue) => issue !== false);
}
