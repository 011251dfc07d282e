/**
 * What the coordinator and a worker say to each other. A worker knows buffers, calls and a clock. Guard bands, poison,
 * order and comparison are the coordinator's, so that they exist once for every language.
 *
 * A request is `{ steps }`, with the payloads of its steps end to end. The reply is `{ results }`, one for each step,
 * with their payloads end to end. A step that throws ends its request: the reply then holds the results so far and
 * `error`, a message for the user. A worker sleeps between requests, and exits when its input ends. It flushes
 * its standard output before each reply.
 */
import { jsonValueSchema } from "@lanegate/core";
import { countSchema, kernelDeviceSchema, launchModeSchema, sha256Schema, tensorSpecSchema } from "@lanegate/schema";
import { z } from "zod";

const range = { buffer: countSchema, offset: countSchema, bytes: countSchema };
const viewSchema = tensorSpecSchema.extend({ buffer: countSchema, offset: countSchema });
/** A tensor inside a buffer. Its offset is a multiple of 4096. */
export type View = z.infer<typeof viewSchema>;

/** Where the bytes lie in the memory that the worker shares with a judge. They are then no payload. */
const shared = countSchema.optional();

/** What the calls of one case share beside their tensors. Only the PyTorch worker reads it. */
const settingSchema = z.object({
  case: countSchema.optional(),
  /** Sizes, and inputs that are no tensors, as Python text. */
  values: z.record(z.string(), z.string()).optional(),
  order: z.array(z.string()).optional(),
  constants: z.array(z.string()).optional(),
  switches: z.record(z.string(), z.boolean()).optional(),
});
export type Setting = z.infer<typeof settingSchema>;

export const stepSchema = z.discriminatedUnion("do", [
  // Opens the card, and nothing of the arm.
  z.object({ do: z.literal("open"), card: jsonValueSchema }),
  // Loads the arm. Takes `bytes` of payload: the arm's code, if it has any to send.
  z.object({ do: z.literal("load"), arm: jsonValueSchema, bytes: countSchema }),
  // Makes buffers 0, 1, 2, ... and only then frees the old ones with their calls, so that the memory is new.
  // With a `fence`, the memory on that side of each cannot be read, if the device allows that.
  z.object({ do: z.literal("alloc"), sizes: z.array(countSchema), fence: z.enum(["before", "after"]).optional() }),
  // Sets every byte of the range to `value`.
  z.object({ do: z.literal("fill"), ...range, value: countSchema }),
  // Takes `bytes` of payload.
  z.object({ do: z.literal("write"), ...range, shared }),
  // Gives `bytes` of payload.
  z.object({ do: z.literal("read"), ...range, shared }),
  // A `folded` digest is made on the card, and is comparable only with another such.
  z.object({ do: z.literal("digest"), ...range, folded: z.boolean().optional() }),
  // Defines calls 0, 1, 2, ..., each with its tensors in the workload's order. It runs nothing.
  z.object({ do: z.literal("bind"), calls: z.array(z.array(viewSchema)), setting: settingSchema.optional() }),
  // Moves the calling thread to the allowed CPU number `cpu` modulo their count, then lifts the restriction.
  z.object({ do: z.literal("move"), cpu: countSchema }),
  // Makes the listed calls in order, `cycles` times, and times only that. All the device's work, on any stream, has
  // ended by then. Where an arm returns its outputs, each call's latest are copied into its output views, untimed.
  // A graph is built at the first run of its list of calls since `bind`; the coordinator never counts that run's time.
  // With `strided`, the PyTorch worker hands over those inputs in that layout, and survives what the arm then raises.
  z.object({
    do: z.literal("run"),
    calls: z.array(countSchema),
    cycles: countSchema,
    mode: launchModeSchema,
    strided: z.object({ layout: z.enum(["sliced", "transposed"]), names: z.array(z.string()) }).optional(),
  }),
  // Waits up to a second for the worker's other threads to stop working.
  z.object({ do: z.literal("settle") }),
  // Like an eager `run`, between the profiler's start and stop, with what the driver and the CPU counted.
  z.object({ do: z.literal("profile"), calls: z.array(countSchema), cycles: countSchema }),
  // Times `calls` x `cycles` launches of an empty kernel.
  z.object({ do: z.literal("floor"), calls: countSchema, cycles: countSchema, mode: launchModeSchema }),
  // The best rate at which the device reads or copies memory well beyond its cache. A copy counts both directions.
  z.object({ do: z.literal("bandwidth") }),
  // The best rate of a large matrix product.
  z.object({ do: z.literal("arithmetic") }),
  // Empties the last-level cache by reading other memory.
  z.object({ do: z.literal("evict") }),
  // A backend's own question, such as which cards there are. It needs no `open`, and loads no arm.
  z.object({ do: z.literal("query"), question: jsonValueSchema }),
]);
export type Step = z.infer<typeof stepSchema>;
export type StepOf<Name extends Step["do"]> = Extract<Step, { do: Name }>;

const nothing = z.object({});

export const RESULT_SCHEMAS = {
  open: z.object({ device: kernelDeviceSchema }),
  /** By name, the SHA-256 of each thing that was loaded, hashed by the worker from the very bytes that it loaded. */
  load: z.object({ loaded: z.record(z.string(), sha256Schema) }),
  alloc: z.object({ fenced: z.boolean().optional() }),
  fill: nothing,
  write: nothing,
  read: nothing,
  digest: z.object({ sha256: sha256Schema }),
  bind: nothing,
  move: nothing,
  run: z.object({ elapsed_ms: z.number().nonnegative(), refusal: z.string().optional() }),
  settle: z.object({ rested: z.boolean() }),
  /** Its keys are Phase B's to define and check. */
  profile: z.record(z.string(), jsonValueSchema),
  floor: z.object({ elapsed_ms: z.number().nonnegative().nullable() }),
  bandwidth: z.object({ bytes_per_second: z.number().positive().nullable() }),
  arithmetic: z.object({ flops_per_second: z.number().positive().nullable() }),
  evict: nothing,
  query: z.object({ answer: jsonValueSchema }),
} satisfies Record<Step["do"], z.ZodType>;
export type ResultOf<Name extends Step["do"]> = z.infer<(typeof RESULT_SCHEMAS)[Name]>;

export const requestSchema = z.object({ steps: z.array(stepSchema) });
export const replySchema = z.object({
  results: z.array(z.unknown()),
  error: z.string().optional(),
  /** The error is bad input: the arm does not fit the operation or a graph, or the machine lacks what it needs. */
  misfit: z.enum(["arm", "graph", "machine"]).nullish(),
});
export type Misfit = z.infer<typeof replySchema>["misfit"];
