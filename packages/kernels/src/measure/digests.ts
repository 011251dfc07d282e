import { sha256 } from "@lanegate/host";

/** One digest for several. A single one stands for itself. */
export function combine(digests: readonly string[]): string {
  return digests.length === 1 ? (digests[0] as string) : sha256(digests.join(""));
}
