import { XpuSmiError } from "./errors.js";

// For callers without types. This package stands alone, so it cannot use the check that the others share.

export function demand(holds: boolean, name: string, expected: string): void {
  if (!holds) throw new XpuSmiError("bad_argument", `${name} must be ${expected}`);
}

export function isTextList(value: unknown): boolean {
  return Array.isArray(value) && value.every((each) => typeof each === "string");
}

export function checkInput(input: unknown, name = "the input"): void {
  demand(typeof input === "string" || ArrayBuffer.isView(input), name, "text or bytes");
}

export function checkSource(source: unknown): void {
  const boxed: object = Object(source);
  demand(Symbol.asyncIterator in boxed || Symbol.iterator in boxed, "the source", "a stream or another iterable");
}

const isText = (value: unknown): boolean => typeof value === "string";
const isAmount = (value: unknown): boolean => typeof value === "number" && value > 0;

const OPTIONS: Record<string, readonly [holds: (value: unknown) => boolean, expected: string]> = {
  version: [isText, 'text, such as "1.3.6"'],
  columns: [isTextList, "a list of header cells"],
  onWarning: [(value) => typeof value === "function", "a function"],
  path: [isText, "a path"],
  timeoutMs: [isAmount, "a number above 0"],
  maxOutputBytes: [isAmount, "a number above 0"],
  env: [(value) => typeof value === "object", "an object"],
  signal: [(value) => value instanceof AbortSignal, "an AbortSignal"],
};

export function checkOptions(options: unknown): void {
  // `texts.map(parse)` passes an index.
  if (typeof options === "number") return;
  demand(typeof options === "object" && options !== null, "the options", "an object");
  for (const [name, [holds, expected]] of Object.entries(OPTIONS)) {
    const value: unknown = Reflect.get(Object(options), name);
    demand(value === undefined || value === null || holds(value), `options.${name}`, expected);
  }
}
