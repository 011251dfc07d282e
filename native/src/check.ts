import { NativeError } from "./errors.js";

export const INT32_MAX = 2 ** 31 - 1;

export function checkInteger(name: string, value: number, least: number, most = Number.MAX_SAFE_INTEGER): number {
  if (Number.isInteger(value) && value >= least && value <= most) return value;
  const range = most === Number.MAX_SAFE_INTEGER ? `of at least ${least}` : `from ${least} to ${most}`;
  throw new NativeError("bad_argument", `${name} must be a whole number ${range}, not ${value}`);
}
