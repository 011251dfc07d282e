import type { JsonValue, KernelArm, KernelDevice, KernelOp, KernelSection, WorkOptions } from "@lanegate/schema";

/** What the whole lane shares. */
export interface LaneContext extends WorkOptions {
  readonly section: KernelSection;
  /** Where the section's relative paths start. */
  readonly baseDir: string;
}

/** The gather that both arms compute. */
export interface GatherOperation {
  readonly op: KernelOp;
  readonly dtype: "bf16" | "fp16";
  readonly tokens: number;
  readonly topk: number;
  readonly hidden: number;
  readonly scale: number;
}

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

/** An arm that is compiled and hashed, but has never been loaded. */
export interface PreparedArm {
  /** Source, flags, compiler and library versions: whatever decides how it behaves. The packet binds it. */
  readonly identity: Readonly<Record<string, JsonValue>>;
  /** What the `load` step must answer. With the arm's defines, it also names the candidate in the ledger. */
  readonly hashes: Readonly<Record<string, string>>;
  /** The `arm` of the `load` step. */
  readonly load: JsonValue;
  /** The payload of the `load` step. */
  readonly code?: Uint8Array;
  /** What a built-in kernel declares. A user's arm declares it with `route_maps`. */
  readonly routeMaps?: "any" | "canonical";
  /** The defines that a built-in kernel offers to `kernel tune`. */
  readonly tunable?: Readonly<Record<string, readonly number[]>>;
  /** The compiler's warnings. */
  readonly log?: string;
}

export interface Backend {
  /** Whether an arm that names no backend is evidently this one's. */
  claims(arm: KernelArm): boolean;
  /** The cards with these ids, or the default card for `null`. It keeps none of them open. */
  cards(ids: readonly string[] | null, context: LaneContext): Promise<Card[]>;
  /** Must give the same result each time, and never loads the arm. `gather` is `null` for any other operation. */
  prepare(arm: KernelArm, card: Card, gather: GatherOperation | null, context: LaneContext): Promise<PreparedArm>;
}
