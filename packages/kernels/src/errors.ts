import { LanegateError } from "@lanegate/core";

export type KernelErrorCode =
  | "unknown_kernel"
  | "invalid_arm"
  | "invalid_workload"
  | "identity_changed"
  | "backend_unavailable"
  | "unknown_device"
  | "worker_failed"
  | "nothing_to_tune";

export class KernelError extends LanegateError<KernelErrorCode> {
  override readonly name: string = "KernelError";
}
