import type { ErrorKind, Verdict } from "@lanegate/core";

export const EXIT_CODES: Record<Verdict | ErrorKind, number> = {
  pass: 0,
  fail: 1,
  refused: 1,
  input: 2,
  unknown: 3,
  unavailable: 3,
};
