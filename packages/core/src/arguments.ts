import { z } from "zod";
import { checkValue, faultText } from "./document/faults.js";
import { LanegateError } from "./errors.js";

/**
 * Refuses what a caller without types may pass to an exported function, with the code `bad_argument`.
 *
 *     checkArguments("readStatus", { dir: [argument.path, dir], options: [argument.options(), options] });
 */
export function checkArguments(
  functionName: string,
  given: Readonly<Record<string, readonly [schema: z.ZodType, value: unknown]>>,
): void {
  const faults = Object.entries(given).flatMap(([name, [schema, value]]) =>
    (checkValue(schema, value).faults ?? []).map(({ path, message }) => faultText({ path: [name, ...path], message })),
  );
  if (faults.length === 0) return;
  throw new LanegateError("input", "bad_argument", `${functionName}: ${faults.slice(0, 5).join("; ")}`);
}

const callback = z.custom((value) => typeof value === "function", "expected a function");
const signal = z.instanceof(AbortSignal, { error: "expected an AbortSignal" });

/** The schemas that many arguments share. */
export const argument = {
  text: z.string(),
  path: z.string().regex(/^[^\0]+$/, "expected a path"),
  bytes: z.custom(ArrayBuffer.isView, "expected bytes, such as a Buffer"),
  object: z.looseObject({}),
  callback,
  /** An object that may be left out, as may each of its keys: these, `signal` and `onProgress`. It takes no other. */
  options: (keys: z.ZodRawShape = {}): z.ZodType =>
    z
      .strictObject({ ...keys, signal, onProgress: callback })
      .partial()
      .optional(),
  /** The same for a function that a release let take other keys too, such as a stage's whole context. */
  looseOptions: (keys: z.ZodRawShape = {}): z.ZodType =>
    z
      .object({ ...keys, signal: signal.nullable(), onProgress: callback.nullable() })
      .partial()
      .optional(),
} as const satisfies Record<string, unknown>;
