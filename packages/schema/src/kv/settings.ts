import { z } from "zod";

const size = z.int().positive();
const text = z.string().min(1);

export const kvEngineSchema = z.enum(["ninfer", "llama-server", "vllm", "sglang", "ollama", "generic"]);
export type KvEngine = z.infer<typeof kvEngineSchema>;

const kvGateIdSchema = z.enum([
  "functional",
  "accounting",
  "warm_captured",
  "pressure",
  "cached_continuation",
  "host_restore",
  "memory",
]);
export type KvGateId = z.infer<typeof kvGateIdSchema>;

// The budget and the accounting rest on these.
const OWN_FIELDS = ["messages", "model", "seed", "n", "max_tokens", "max_completion_tokens", "n_predict"];

/** The choices in a KV run. Each is a key of a campaign's `kv` section, and a flag of `kv run`. */
export const kvSettingsSchema = z
  .strictObject({
    engine: kvEngineSchema.describe("The server's engine, if it is not recognised."),
    server_log: text.describe("NInfer's request log, or llama-server's output."),
    metrics_urls: z.array(text).describe("Prometheus pages to read: one for each replica, and LMCache's."),
    cgroup: text.describe("The server's cgroup, as a folder or a name. It makes the `memory` gate mandatory."),
    pool_tokens: size.describe("The device's KV capacity, if the server does not tell."),
    shape: z
      .enum(["appended", "changed-suffix"])
      .describe("Branches add a turn to the warm conversation (the default), or replace its question."),
    boundary: z.enum(["none", "explicit"]).describe("Whether requests mark the end of the prefix for the cache."),
    answers: z
      .enum(["nonce", "control"])
      .describe("Answers must repeat a nonce (the default) or, from a tiny model, equal a never-evicted control."),
    branches: size.max(64).describe("Requests that continue the prefix after the pressure. 4 by default."),
    branch_order: z.enum(["together", "in-turn"]).describe("How branches are sent. The default suits the engine."),
    warm_tokens: size.describe("Size of the warm prompt. A fifth of the pool by default, up to 57,000."),
    pressure_ratio: z.number().positive().describe("All the pressure, as a multiple of the pool. 1.1 by default."),
    pressure_tokens: size.describe("Size of each pressure prompt."),
    pressure_requests: size.describe("Send exactly this many pressure prompts."),
    min_cached_tokens: size.describe("What a branch must reuse. By default 88% of the prefix, cut to two figures."),
    max_output_tokens: size.describe("The limit of each answer, reasoning included."),
    max_requests: size.describe("The hard budget of requests. 300 by default."),
    max_total_tokens: size.describe("The hard budget of prompt and output tokens. 5,000,000 by default."),
    optional_gates: z.array(kvGateIdSchema).describe("Gates to report without letting them decide the verdict."),
    seed: z.int().nonnegative().describe("Seeds the documents' text. Their nonces are fresh in every run."),
    extra_body: z
      .record(z.string(), z.json())
      .refine(
        (body) => !OWN_FIELDS.some((field) => field in body),
        `must leave these to Lanegate: ${OWN_FIELDS.join(", ")}`,
      )
      .describe("Fields added to each request, such as chat_template_kwargs."),
    keep_text: z.boolean().describe("Store prompts and answers whole, not only as hashes."),
    request_timeout_ms: z
      .number()
      .positive()
      .describe("The longest wait for an answer's next token. An hour by default."),
    quiet_ms: z.number().nonnegative().describe("How long telemetry must hold still to end a stage."),
  })
  .partial();
export type KvSettings = z.infer<typeof kvSettingsSchema>;
