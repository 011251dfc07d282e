import { z } from "zod";
import { countSchema } from "../primitives.js";
import { moeOpSchema } from "./spec.js";

const bitsSchema = z.string().regex(/^[0-9A-F]+$/, "expected upper-case hex digits");

/** One epoch's wrong output, explained. `token` and `column` locate the first output that differs. */
export const mismatchDiagnosisSchema = z.object({
  op: moeOpSchema,
  epoch: countSchema.nullable(),
  token: countSchema,
  column: countSchema,
  expected_bits: bitsSchema,
  actual_bits: bitsSchema,
  /** That output's inputs. A slot routed to -1 has no value. */
  terms: z.array(
    z.object({ slot: countSchema, row: z.int(), weight_bits: bitsSchema, value_bits: bitsSchema.nullable() }),
  ),
  shared_bits: bitsSchema.nullable(),
  differing_outputs: countSchema,
  outputs: countSchema,
  /** Where the differences lie, if they keep to some tokens, columns or one vector lane. */
  confined_to: z.string().nullable(),
  /** Faults that give exactly this output (`whole`), or exactly its wrong values (`part`: only some of the kernel). */
  consistent_with: z.array(
    z.object({ id: z.string(), description: z.string(), advice: z.string(), extent: z.enum(["whole", "part"]) }),
  ),
  /** All of the above in one line. */
  summary: z.string(),
});
export type MismatchDiagnosis = z.infer<typeof mismatchDiagnosisSchema>;
