import {
  argument,
  checkArguments,
  KEEP_SECRET_OUT,
  keepsSecretsOut,
  LanegateError,
  spellsNoSecret,
} from "@lanegate/core";
import { z } from "zod";
import { countersSectionSchema } from "../counters/section.js";
import { endpointSectionSchema } from "../endpoint/section.js";
import { kernelSectionSchema } from "../kernel/section.js";
import { kvSectionSchema } from "../kv/section.js";
import { preflightSectionSchema } from "../preflight/section.js";
import { timeoutMsSchema } from "../primitives.js";
import { baselineSchema } from "./baseline.js";
import { formatVersionSchema } from "./version.js";

const text = z.string().trim().min(1, "is empty");

/** Values by name. The names become keys of the record and names of files, and may not be any of `taken`. */
function byName<Value extends z.ZodType>(value: Value, taken: readonly string[] = []): z.ZodRecord<z.ZodString, Value> {
  return z.record(z.string(), value).superRefine((values, context) => {
    for (const name of Object.keys(values)) {
      const refuse = (message: string): void => context.addIssue({ code: "custom", path: [name], message });
      if (!/^[\p{L}\p{N}][\p{L}\p{N}_. -]{0,63}$/u.test(name))
        refuse("expected a name of letters, digits, `_` and `-`");
      if (taken.includes(name)) refuse("is a key of the record's `candidate`; choose another name");
    }
  });
}

const CANDIDATE_KEYS = ["imported", "measured", "device_primitive_executed", "candidate_moe_c_sha256"];

const script = text.refine(spellsNoSecret, KEEP_SECRET_OUT);

const checkSchema = z.union(
  [
    script,
    z.strictObject({
      run: script.describe("The command, given to /bin/sh."),
      cwd: text.optional().describe("Where it runs. The campaign file's folder by default."),
      timeout: timeoutMsSchema.optional().describe("How long it may take. 30min by default."),
    }),
  ],
  { error: "expected a command, or a map with the key `run`" },
);

const deviceSchema = z.union([z.int().nonnegative().transform(String), text]);

const devicesSchema = z
  .union([z.array(deviceSchema), deviceSchema.transform((list) => list.split(/[\s,]+/).filter(Boolean))], {
    error: "expected a list of cards, such as [0, 1]",
  })
  .refine((devices) => devices.length > 0, "names no card")
  .refine((devices) => new Set(devices).size === devices.length, "names a card twice");

/** YAML reads a key with nothing after it as null, and its writer means "with every default". */
function section<Schema extends z.ZodType>(schema: Schema): z.ZodPreprocess<Schema> {
  return z.preprocess((value) => value ?? {}, schema);
}

/** In the order in which they run. */
export const STAGE_KEYS = ["kernel", "counters", "endpoint", "kv"] as const;

const campaignKeys = z.strictObject({
  $schema: z.string().optional().describe("Where an editor finds this file's JSON Schema."),
  schema_version: formatVersionSchema.optional().describe("The version of this file's format."),
  lane: text.describe("The one idea under test, in a few words."),
  model: text.optional().describe("The model that the lane serves, such as poolside/Laguna-S-2.1."),
  quantization: text.optional().describe("The model's quantization, such as INT4."),
  profile: z
    .enum(["lab", "quick"])
    .default("lab")
    .describe("`lab` is the full protocol. `quick` shortens it for demos, CI and trials."),
  devices: devicesSchema.optional().describe("The cards to use, each by index, PCI address or UUID."),
  baseline: baselineSchema.optional().describe("The standing record that the lane is measured against."),
  checks: section(
    z.union([byName(checkSchema), z.array(checkSchema)], {
      error: "expected commands by name, such as { lint: ruff check . }",
    }),
  )
    .optional()
    .describe("Your own test and lint commands, by name. `prepare` runs them, and each must exit 0."),
  sources: section(byName(text, CANDIDATE_KEYS))
    .optional()
    .describe("Git working trees by name. The packet binds the commit of each, and any uncommitted change."),
  replacement: z
    .enum(["disclose", "forbid"])
    .default("disclose")
    .describe("What to do if the candidate was already run, benchmarked or tuned: disclose that, or refuse."),
  consume: z
    .enum(["before-candidate", "at-start"])
    .default("before-candidate")
    .describe("When the one run is spent: just before the candidate is first loaded, or before the idle window."),
  preflight: section(preflightSectionSchema)
    .prefault({})
    .describe("How cards are checked for idleness, and what the storage must be."),
  kernel: section(kernelSectionSchema).optional().describe("Is the candidate kernel right, and faster?"),
  counters: section(countersSectionSchema).optional().describe("What a profiler counts of the kernel."),
  endpoint: section(endpointSectionSchema).optional().describe("Decode speed of two servers, in the order A-B-B-A."),
  kv: section(kvSectionSchema).optional().describe("Does the server reuse and restore its KV cache?"),
});
export type Campaign = z.output<typeof campaignKeys>;

function listsAStage(stages: readonly string[]): z.core.CheckFn<Campaign> {
  const alone = stages.filter((name) => name !== "counters").map((name) => `\`${name}\``);
  return ({ value, issues }) => {
    if (issues.length > 0) return;
    if (stages.every((name) => Reflect.get(value, name) === undefined)) {
      const message = `lists no stage: add ${alone.slice(0, -1).join(", ")} or ${alone.at(-1)}`;
      issues.push({ code: "custom", input: value, message });
    } else if (value.counters !== undefined && value.kernel === undefined) {
      const message = "profiles the arms of `kernel`, which is missing";
      issues.push({ code: "custom", input: value, path: ["counters"], message });
    }
  };
}

/** `campaign.yaml`, or the same in JSON, with the stages of `STAGE_KEYS`. */
export const campaignSchema = campaignKeys.check(listsAStage(STAGE_KEYS), keepsSecretsOut);

/** By its key in the campaign file, the schema of each stage's section. */
export type StageSections = Readonly<Record<string, z.ZodType>>;

/** The campaign file with these stages' sections too. */
export function campaignSchemaWith(sections: StageSections): z.ZodType<Campaign> {
  checkArguments("campaignSchemaWith", { sections: [argument.object, sections] });
  const known: Partial<StageSections> = campaignKeys.shape;
  const added = Object.entries(sections).map(([name, schema]) => {
    const isTaken = name in known && !STAGE_KEYS.some((key) => key === name);
    if (isTaken || !/^[a-z][a-z0-9_-]*$/.test(name)) {
      const why = isTaken ? "the campaign file has that key already" : "use small letters, digits, `_` and `-`";
      throw new LanegateError("input", "bad_option", `a stage cannot be named \`${name}\`: ${why}`);
    }
    const description = schema.description ?? known[name]?.description;
    return [name, section(schema).optional().meta({ description })];
  });
  const keys = campaignKeys.extend(Object.fromEntries(added)) as typeof campaignKeys;
  return keys.check(listsAStage([...new Set([...STAGE_KEYS, ...Object.keys(sections)])]), keepsSecretsOut);
}
