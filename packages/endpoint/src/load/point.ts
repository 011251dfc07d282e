import { checkArguments, counted, grouped } from "@lanegate/core";
import { countSchema } from "@lanegate/schema";
import { z } from "zod";

/** One load, in tokens: `users` at once, each with `depth` already in the cache, send `prompt` more and get `output`. */
export const loadPointSchema = z.strictObject({
  prompt: z.int().positive(),
  depth: countSchema,
  output: z.int().positive(),
  users: z.int().positive(),
});
export type LoadPoint = z.infer<typeof loadPointSchema>;
export type LoadAxis = keyof LoadPoint;
const LOAD_AXES = loadPointSchema.keyof().options;

/** Every combination, the lightest first. */
export function loadPoints(axes: Readonly<Record<LoadAxis, readonly number[]>>): LoadPoint[] {
  const along = (axis: LoadAxis): number[] => [...new Set(axes[axis])].sort((a, b) => a - b);
  return along("users").flatMap((users) =>
    along("depth").flatMap((depth) =>
      along("prompt").flatMap((prompt) => along("output").map((output) => ({ prompt, depth, output, users }))),
    ),
  );
}

export function pointName(point: LoadPoint, axes: readonly LoadAxis[] = LOAD_AXES): string {
  checkArguments("pointName", { point: [loadPointSchema, point], axes: [loadPointSchema.keyof().array(), axes] });
  return axes
    .map((axis) => (axis === "users" ? counted(point.users, "user") : `${axis} ${grouped(point[axis])}`))
    .join(", ");
}

/** The axes along which these points differ. */
export function variedAxes(points: readonly LoadPoint[]): LoadAxis[] {
  return LOAD_AXES.filter((axis) => new Set(points.map((point) => point[axis])).size > 1);
}

const ms = z.number().nonnegative();

const requestSchema = z.strictObject({
  /** From the start of its wave. The other times count from here. */
  sent_ms: ms,
  first_token_ms: ms.nullable(),
  /** How long that token waited for the others of its chunk, or in a buffer. It is no part of the prefill. */
  held_ms: ms.optional(),
  total_ms: ms,
  /** The tokens of the context that was sent ahead. */
  depth_tokens: countSchema,
  prompt_tokens: countSchema.nullable(),
  cached_tokens: countSchema.nullable(),
  output_tokens: countSchema.nullable(),
  /** `null` if the stream does not show a true rate. */
  decode_tok_s: z.number().positive().nullable(),
  /** By what share the way that the answer was split into chunks could have moved that rate. */
  decode_doubt: z.number().positive().optional(),
});
export type LoadRequest = z.infer<typeof requestSchema>;

/** One request from each user, all sent at once. */
const waveSchema = z.strictObject({ requests: z.array(requestSchema), energy_joules: z.number().nullable() });
export type Wave = z.infer<typeof waveSchema>;

/** What one server did at one load. Memory is the peak since the server started. */
export const pointSampleSchema = z.strictObject({
  waves: z.array(waveSchema),
  memory_bytes: countSchema.nullable(),
  card_memory_bytes: countSchema.nullable(),
});
export type PointSample = z.infer<typeof pointSampleSchema>;
