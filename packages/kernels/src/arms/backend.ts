import type { JsonValue, WorkOptions } from "@lanegate/core";
import type { KernelArm, KernelSection, RouteMaps } from "@lanegate/schema";
import type { Signature } from "../operation/signature.js";
import type { Card } from "./card.js";
import type { Workshop } from "./workshop.js";

/** What the whole lane shares. */
export interface LaneContext extends WorkOptions {
  readonly section: KernelSection;
  /** Where the section's relative paths start. */
  readonly baseDir: string;
  /** @internal */
  readonly workshop?: Workshop;
}

/** An arm that is compiled and hashed, but has never been loaded. */
export interface PreparedArm {
  /** Source, flags, compiler and library versions: whatever decides how it behaves. The packet binds it. */
  readonly identity: Readonly<Record<string, JsonValue>>;
  /** What the `load` step must answer. */
  readonly hashes: Readonly<Record<string, string>>;
  /** What makes it this candidate in the ledger, free of paths. By default its hashes, function and defines. */
  readonly fingerprint?: JsonValue;
  /** How the record names it, where its `kernel` does not say it all. */
  readonly name?: string;
  /** The `arm` of the `load` step. */
  readonly load: JsonValue;
  /** The payload of the `load` step. */
  readonly code?: Uint8Array;
  /** What a built-in kernel declares. A user's arm declares it with `route_maps`. */
  readonly routeMaps?: RouteMaps;
  /** The launches that one call declares, for Phase B to hold against what the driver saw. */
  readonly launches?: readonly { groups: number; items: number }[];
  /** The compiler's warnings. */
  readonly log?: string;
  /** What looks like a slip, but may be meant. */
  readonly warnings?: readonly string[];
  /** `false` if its calls cannot be captured in a graph, though the card has them. */
  readonly graphs?: boolean;
}

export interface Backend {
  /** Whether an arm that names no backend is evidently this one's. */
  claims(arm: KernelArm): boolean;
  /** What starts a worker ahead of its card, where a worker is slow to start. */
  command?(context: LaneContext): Pick<Card, "argv" | "env">;
  /** The cards with these ids, or the default card for `null`. It keeps none of them open. */
  cards(ids: readonly string[] | null, context: LaneContext): Promise<Card[]>;
  /** Must give the same result each time, and never loads the arm. */
  prepare(arm: KernelArm, card: Card, signature: Signature, context: LaneContext): Promise<PreparedArm>;
  /** The arm's `identity` now, without building it again. */
  identify(...args: Parameters<Backend["prepare"]>): Promise<PreparedArm["identity"]>;
}

export type { Card } from "./card.js";
