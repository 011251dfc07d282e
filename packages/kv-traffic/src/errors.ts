import { type ErrorKind, LanegateError } from "@lanegate/core";

const KINDS = {
  bad_settings: "input",
  bad_log: "input",
  bad_cgroup: "input",
  bad_evidence: "input",
  pool_unknown: "input",
  over_budget: "input",
  out_dir_used: "input",
  no_metrics: "unavailable",
  no_token_counts: "unavailable",
} satisfies Record<string, ErrorKind>;

export type KvErrorCode = keyof typeof KINDS;

export class KvError extends LanegateError<KvErrorCode> {
  override readonly name = "KvError";

  constructor(code: KvErrorCode, message: string, options?: ErrorOptions) {
    super(KINDS[code], code, message, options);
  }
}
