import type { JsonValue } from "@lanegate/core";
import type { KernelDevice } from "@lanegate/schema";

/** How a backend's worker is started so that it sees one card. */
export interface Card {
  /** What `--devices` calls it. */
  readonly id: string;
  readonly device: KernelDevice;
  readonly argv: readonly string[];
  /** Added to the coordinator's environment. */
  readonly env: Readonly<Record<string, string>>;
  /** The `card` of the `open` step. */
  readonly open: JsonValue;
}
