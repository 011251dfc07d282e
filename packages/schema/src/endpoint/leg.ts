import { jsonValueSchema } from "@lanegate/core";
import { z } from "zod";
import { countSchema, sha256Schema } from "../primitives.js";

const ms = z.number().nonnegative();
const draftSchema = z.strictObject({ drafted: countSchema, accepted: countSchema });

/** One request, as it arrived. Times count from just before it was sent. */
export const decodeRowSchema = z.strictObject({
  prompt_id: z.string(),
  /** Reasoning, then the visible answer. */
  text: z.string(),
  token_ids: z.array(z.int()).nullable(),
  prompt_tokens: countSchema.nullable(),
  completion_tokens: countSchema.nullable(),
  cached_tokens: countSchema.nullable(),
  finish_reason: z.string().nullable(),
  streamed: z.boolean(),
  /** Each chunk's arrival, and how many tokens it held if the server says. */
  chunk_ms: z.array(ms),
  chunk_tokens: z.array(countSchema).nullable(),
  first_text_ms: ms.nullable(),
  last_text_ms: ms.nullable(),
  total_ms: ms,
  /** Where the wait for the first chunk needed explaining: how long the same prompt took with a cap of one token. */
  one_token_ms: ms.optional(),
  draft: draftSchema.nullable(),
  /** The server's own `usage` and `timings`. */
  reported: z.record(z.string(), jsonValueSchema),
});
export type DecodeRow = z.infer<typeof decodeRowSchema>;

const serverFactsSchema = z.strictObject({
  engine: z.enum(["llama.cpp", "vllm", "sglang", "ninfer", "ollama", "other"]),
  version: z.string().nullable(),
  model: z.string(),
  context_tokens: countSchema.nullable(),
  random_weights: z.boolean(),
  /** Set if the server says that it decodes speculatively. */
  speculates: z.literal(true).optional(),
  /** How many models it lists, if it has several and none was named. */
  first_of: countSchema.optional(),
});
export type ServerFacts = z.infer<typeof serverFactsSchema>;

/** One pass over the prompts. */
export const decodePassSchema = z.strictObject({
  server: serverFactsSchema,
  rows: z.array(decodeRowSchema),
  /** Why the pass ended early. */
  failure: z.string().nullable(),
  /** How far the server's own counters moved. */
  counted_tokens: z.number().nullable(),
  counted_draft: draftSchema.nullable(),
  /** One prompt sent twice after the pass, if cached-token counts were missing: the count of the second time. */
  positive_control: z.strictObject({ cached_tokens: countSchema.nullable() }).nullable(),
});
export type DecodePass = z.infer<typeof decodePassSchema>;

const libraryCheckSchema = z.strictObject({
  library: z.string(),
  sha256: sha256Schema,
  /** `null` if the server's processes could not be read. */
  loaded: z.boolean().nullable(),
  /** Other files of the same name that were mapped. */
  others: z.array(z.string()),
});
export type LibraryCheck = z.infer<typeof libraryCheckSchema>;

export const legNameSchema = z.enum(["A1", "B1", "B2", "A2"]);
export type LegName = z.infer<typeof legNameSchema>;

/** One server process, from start to stop. */
const legSchema = z.strictObject({
  name: legNameSchema,
  startup_ms: ms,
  /** Why the server never became ready. Then there is no pass. */
  start_failure: z.string().nullable(),
  pass: decodePassSchema.nullable(),
  libraries: z.array(libraryCheckSchema),
  /** In a rehearsal: prompts sent a second time, to measure noise. */
  repeats: z.array(decodeRowSchema),
});
export type Leg = z.infer<typeof legSchema>;

export const endpointObservationsSchema = z.strictObject({ legs: z.array(legSchema) });
export type EndpointObservations = z.infer<typeof endpointObservationsSchema>;
