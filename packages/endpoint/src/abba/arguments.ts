import { argument } from "@lanegate/core";
import { z } from "zod";

// Looser than the stored formats, which refuse keys that a caller's own objects may have.
export const armArgument: z.ZodType = z.object({
  server: argument.object,
  files: argument.object,
  libraries: argument.object,
});
const pass = z.object({ server: argument.object, rows: z.array(z.object({ chunk_ms: z.array(z.number()) })) });

export const rulesArgument: z.ZodType = z.object({ min_prompts_won: z.number(), baseline: argument.object.nullable() });

export const planArgument: z.ZodType = z.object({
  control: armArgument,
  candidate: armArgument,
  workload: z.object({ prompts: z.array(argument.object), max_tokens: z.number(), request: argument.object }),
  teacher: argument.object.nullable(),
  rules: rulesArgument,
});

export const observationsArgument: z.ZodType = z.object({
  legs: z.array(z.object({ name: z.string(), pass: pass.nullable(), libraries: z.array(argument.object) })),
});

export const modeArgument: z.ZodType = z.enum(["run", "rehearsal", "smoke"]);
