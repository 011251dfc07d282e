import { z } from "zod";
import { checkValue, faultText } from "./document/faults.js";
import { refuseArgument } from "./errors.js";

/**
 * Refuses what a caller without types may pass to an exported function, with the code `bad_argument`.
 *
 *     checkArguments("readStatus", { dir: [argument.path, dir], options: [argument.options(), options] });
 */
export function checkArguments(
  functionName: string,
  given: Readonly<Record<string, readonly [schema: z.ZodType, value: unknown]>>,
): void {
  if (Object.values(given).every(([schema, value]) => schema.safeParse(value).success)) return;
  const faults = Object.entries(given).flatMap(([name, [schema, value]]) =>
    (checkValue(schema, value).faults ?? []).map(({ path, message }) => faultText({ path: [name, ...path], message })),
  );
  refuseArgument(functionName, faults.slice(0, 5).join("; "));
}

const callback = z.custom((value) => typeof value === "function", "expected a function");
const signal = z.instanceof(AbortSignal, { error: "expected an AbortSignal" });

function withoutUndefined(value: unknown): unknown {
  if (typeof value !== "object" || value === null || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).filter(([, each]) => each !== undefined));
}

function isNumbers(value: unknown): boolean {
  return Array.isArray(value) ? value.every((each) => typeof each === "number") : ArrayBuffer.isView(value);
}

/** The schemas that many arguments share. */
export const argument = {
  anything: z.unknown(),
  flag: z.boolean(),
  number: z.custom((value) => typeof value === "number", "expected a number"),
  share: z.number().min(0).max(1),
  numbers: z.custom(isNumbers, "expected a list of numbers"),
  words: z.array(z.string()),
  textOrBytes: z.custom((value) => typeof value === "string" || ArrayBuffer.isView(value), "expected text or bytes"),
  oneOf: (...values: [string, ...string[]]): z.ZodType => z.enum(values),
  listOf: (item: z.ZodType): z.ZodType => z.array(item),
  /** For what another function made, where its keys tell that it is the right thing. */
  having: (...keys: string[]): z.ZodType =>
    z.custom(
      (value) =>
        typeof value === "object" && value !== null && keys.every((key) => Reflect.get(value, key) !== undefined),
      `expected an object with ${keys.join(", ")}`,
    ),
  text: z.string(),
  path: z.string().regex(/^[^\0]+$/, "expected a path"),
  bytes: z.custom(ArrayBuffer.isView, "expected bytes, such as a Buffer"),
  object: z.custom((value) => typeof value === "object" && value !== null, "expected an object"),
  /** An object that is no list. */
  map: z.custom((value) => typeof value === "object" && value !== null && !Array.isArray(value), "expected an object"),
  callback,
  /** An object that may be left out, as may each of its keys: these, `signal` and `onProgress`. It takes no other. */
  options: (keys: z.ZodRawShape = {}): z.ZodType =>
    z.preprocess(
      withoutUndefined,
      z
        .strictObject({ ...keys, signal, onProgress: callback })
        .partial()
        .optional(),
    ),
  /** The same for a function that a release let take other keys too, such as a stage's whole context. */
  looseOptions: (keys: z.ZodRawShape = {}): z.ZodType =>
    z
      .object({ ...keys, signal: signal.nullable(), onProgress: callback.nullable() })
      .partial()
      .optional(),
} as const satisfies Record<string, unknown>;
