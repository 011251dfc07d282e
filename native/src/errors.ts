import { type ErrorKind, LanegateError } from "@lanegate/core";

const KINDS = {
  addon_unavailable: "unavailable",
  backend_unavailable: "unavailable",
  compiler_unavailable: "unavailable",
  device_fault: "unavailable",
  out_of_memory: "unavailable",
  no_such_device: "input",
  no_such_kernel: "input",
  compile_failed: "input",
  load_failed: "input",
  unsupported: "input",
  bad_argument: "input",
} as const satisfies Record<string, ErrorKind>;

export type NativeErrorCode = keyof typeof KINDS;

/** Every expected failure of this package. After a `device_fault` on a GPU, only a new process can use the card. */
export class NativeError extends LanegateError<NativeErrorCode> {
  override readonly name: string = "NativeError";

  constructor(code: NativeErrorCode, message: string, options?: ErrorOptions) {
    super(KINDS[code], code, message, options);
  }
}

export function isNativeErrorCode(code: unknown): code is NativeErrorCode {
  return typeof code === "string" && Object.hasOwn(KINDS, code);
}
