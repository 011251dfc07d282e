import { type ErrorKind, LanegateError } from "@lanegate/core";

const KINDS = {
  bad_url: "input",
  bad_key: "input",
  bad_payload: "input",
  file_exists: "input",
  unknown_prompt: "input",
  random_weights: "refused",
  rejected: "refused",
  unreachable: "unavailable",
  no_reply: "unavailable",
  bad_reply: "unavailable",
  rate_limited: "unavailable",
} satisfies Record<string, ErrorKind>;

export type LocalMaxxingErrorCode = keyof typeof KINDS;

export class LocalMaxxingError extends LanegateError<LocalMaxxingErrorCode> {
  override readonly name = "LocalMaxxingError";

  constructor(code: LocalMaxxingErrorCode, message: string, options?: ErrorOptions) {
    super(KINDS[code], code, message, options);
  }
}
