import { randomBytes, randomInt } from "node:crypto";

/** Opens a document, so that nothing of it can be in a cache from an earlier run. */
export function documentNonce(): string {
  return randomBytes(8).toString("hex");
}

/** What an answer must repeat. Digits, which the smallest models copy best. */
export function answerNonce(): string {
  return String(randomInt(10_000_000, 100_000_000));
}
