import { LanegateError } from "@lanegate/core";
import { parseDurationMs } from "@lanegate/schema";

/** The value of `--timeout`. A bare number is seconds. */
export function timeoutMsOf(text: string | undefined): number | undefined {
  if (text === undefined) return undefined;
  const ms = parseDurationMs(text) ?? parseDurationMs(`${text}s`);
  if (ms) return ms;
  throw new LanegateError("input", "bad_flag", "--timeout takes a duration above 0, such as 90s or 10min");
}
