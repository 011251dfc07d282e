import { keepsSecretsOut, messageOf } from "@lanegate/core";
import { countSchema, requestFieldsSchema, serverSchema, timeoutMsSchema } from "@lanegate/schema";
import { z } from "zod";
import { metricNameSchema } from "../load/metrics.js";
import { qualityLevelSchema } from "../quality/judge.js";
import { parseServer } from "../server/command.js";
import { FIRST_LOOK } from "./looks.js";

function oneOrMore<Item extends z.ZodType>(item: Item): z.ZodType<z.output<Item>[], z.input<Item> | z.input<Item>[]> {
  return z.preprocess(
    (value: z.input<Item> | z.input<Item>[]) => (Array.isArray(value) ? value : [value]),
    z.array(item),
  );
}

function axis(least: number, usual: number, meaning: string): z.ZodDefault<z.ZodType<number[], number | number[]>> {
  const values = oneOrMore(z.int().min(least)).refine((list) => list.length > 0, "expected at least one number");
  return values.default([usual]).describe(`${meaning}. One number or a list; ${usual} by default`);
}

const percent = z.preprocess(
  (value: number | string) =>
    typeof value === "string" && /^[\d.]+ ?%$/.test(value) ? Number.parseFloat(value) : value,
  z.number({ error: "expected a percentage, such as 5" }).nonnegative(),
);

/** All that a comparison takes beside its two servers. */
export const compareSettingsSchema = z.strictObject({
  prompt: axis(1, 512, "New tokens in each prompt"),
  depth: axis(0, 0, "Tokens of context that are in the cache already"),
  output: axis(4, 64, "Tokens in each answer"),
  users: axis(1, 1, "Requests sent at once"),
  goal: oneOrMore(metricNameSchema).default([]).describe("What must improve, at one load at least"),
  hold: oneOrMore(metricNameSchema)
    .default(["prefill", "first-token", "decode", "throughput", "latency"])
    .describe("What must be no worse, at every load. The five speeds by default"),
  margin: percent.default(5).describe("How many percent worse still counts as no worse. 5 by default"),
  min_gain: percent.default(1).describe("How many percent better counts as faster. 1 by default"),
  quality: qualityLevelSchema.default("same").describe("How near the candidate's answers must be. `same` by default"),
  suite: z
    .string()
    .min(1)
    .optional()
    .describe("A YAML or JSON list of your own prompts, each with or without `expect`"),
  quality_tokens: z.int().min(4).default(24).describe("How many tokens of each answer are compared. 24 by default"),
  quality_depth: countSchema
    .optional()
    .describe("Where quality and recall are checked too; 0 for nowhere. The deepest load's depth, or 1024"),
  rounds: z
    .int()
    .min(FIRST_LOOK)
    .default(24)
    .describe("The most rounds, each with a fresh start of both servers. 24 by default"),
  repeats: z
    .int()
    .positive()
    .optional()
    .describe(
      "Requests from each user, at each load, in each round. By default up to 32, for 3 to 30 s: as long as a start takes",
    ),
  max_time: timeoutMsSchema
    .prefault("30min")
    .describe("No further rounds are begun that would end after this. 30min by default"),
  together: z
    .boolean()
    .default(false)
    .describe("Keep both servers up and alternate their requests, which is less noisy if both fit"),
  request_timeout: timeoutMsSchema
    .prefault("10min")
    .describe("The wait for a token after which a server counts as stalled. 10min by default"),
  extra_body: requestFieldsSchema
    .default({})
    .describe("Fields added to each request. null takes out one of Lanegate's"),
});
export type CompareSettings = z.input<typeof compareSettingsSchema>;

const lineSchema = z.string().transform((line, context) => {
  try {
    return parseServer(line);
  } catch (error) {
    context.addIssue({ code: "custom", message: messageOf(error) });
    return z.NEVER;
  }
});

const armSchema = z.union([lineSchema, serverSchema], {
  error: "expected a URL, a command on one line, or a server's keys",
});

/** The key `compare` of a campaign. */
export const compareSectionSchema = compareSettingsSchema
  .extend({
    control: armSchema.describe("The server without the change"),
    candidate: armSchema.describe("The server with the change"),
    record: z
      .boolean()
      .default(true)
      .describe("After a pass, also time the standard suite on the candidate, for `record build`"),
  })
  .check(keepsSecretsOut)
  .describe("Is a server change faster, and what does it cost in quality?");
export type CompareSection = z.output<typeof compareSectionSchema>;
