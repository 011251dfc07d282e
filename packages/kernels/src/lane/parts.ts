import type { ArmBuild, ArmRole } from "@lanegate/schema";
import type { Card, LaneContext } from "../arms/backend.js";

export interface LaneOptions extends LaneContext {
  /** @internal The section's `nan` is a quick command's default, which is not a campaign's. */
  readonly isNanAssumed?: boolean;
  /** Where a corpus is generated, and found again. */
  readonly cacheDir: string;
}

/** All that it takes to start one arm on one card. */
export interface Placement {
  readonly card: Card;
  readonly build: ArmBuild;
  readonly code: Uint8Array;
  readonly env: Readonly<Record<string, string>>;
}

export type LaneCard = { readonly id: string } & Readonly<Record<ArmRole, Placement>>;

/** Code that a lane keeps with its plan, by its SHA-256. */
export type CodeStore = Map<string, Uint8Array>;
