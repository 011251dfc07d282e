import { type ErrorKind, LanegateError } from "@lanegate/core";

const KINDS = {
  not_a_batch: "input",
  bad_batch: "input",
  batch_changed: "input",
  job_refused: "input",
  batch_active: "refused",
  slurm_unreachable: "unavailable",
} as const satisfies Record<string, ErrorKind>;

export type SlurmErrorCode = keyof typeof KINDS;

export class SlurmError extends LanegateError<SlurmErrorCode> {
  override readonly name = "SlurmError";

  constructor(code: SlurmErrorCode, message: string, options?: ErrorOptions) {
    super(KINDS[code], code, message, options);
  }
}
