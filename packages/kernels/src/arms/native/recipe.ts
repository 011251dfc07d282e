import type { KernelSource } from "@lanegate/native";
import type { PreparedArm } from "../backend.js";
import type { NativeLaunch } from "./messages.js";

/** One launch of a call. Its code is source to compile, a ready binary, or `null` for a CPU kernel in the addon. */
export interface Part extends Omit<NativeLaunch, "code_bytes"> {
  readonly code: KernelSource | Uint8Array | null;
}

/** All that is known of a native arm before a compiler has run. */
export interface Recipe extends Pick<PreparedArm, "name" | "routeMaps" | "identity" | "fingerprint" | "warnings"> {
  readonly parts: readonly Part[];
}
