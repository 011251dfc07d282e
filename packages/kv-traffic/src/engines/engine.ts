import type { JsonValue } from "@lanegate/core";
import type { Completion, ModelAddress, ServerEngine } from "@lanegate/endpoint";
import type { KvReceipt, KvServer, KvStage, KvTelemetry } from "@lanegate/schema";
import type { Counters, Scrape } from "../telemetry/metrics.js";

export interface Message {
  readonly role: "user" | "assistant";
  readonly content: string | readonly { readonly type: "text"; readonly text: string }[];
  readonly reasoning?: string;
  readonly reasoning_content?: string;
}

export function textOf({ content }: Message): string {
  return typeof content === "string" ? content : content.map(({ text }) => text).join("");
}

/** Where an engine can be asked about itself. */
export interface Sources extends ModelAddress {
  /** What the engine's own routes have told so far. */
  readonly server: KvServer;
  readonly logPath: string | null;
  readonly metrics: readonly Scrape[];
}

/** The parts of a stage that an engine knows. The rest are null, or come from the client's receipts. */
export interface Reading extends Partial<Omit<KvStage, "telemetry">> {
  readonly telemetry: Partial<KvTelemetry>;
  /** Whether some counter that this stage needs is known to lag behind. */
  readonly lagging?: boolean;
}

/** Folds one stage's telemetry. It keeps totals, not lines, so a busy log costs no memory. */
export interface StageReader {
  /** Returns what of the line is evidence, with nothing private in it. */
  addLine?(line: string): string | null;
  read(sent: readonly KvReceipt[], counters: Counters): Reading;
}

/** What to change, in an engine's own flags. */
export interface Remedies {
  readonly prefixReuse: string;
  readonly hostTier: string;
  readonly hostSize: string;
  readonly cachedTokens: string;
  /** Makes it say which tier served a request. */
  readonly tiers: string;
  /** For a model that resumes only from saved states. */
  readonly savedStates?: string;
}

/** An engine, with all that is particular to its cache. */
export interface Engine extends ServerEngine {
  readonly readsLog: boolean;
  /** Whether simultaneous requests can all reuse one cached prefix. */
  readonly sharesPrefix: boolean;
  /** Added to every request. */
  readonly requestFields: Readonly<Record<string, JsonValue>>;
  readonly remedies: Remedies;
  quietMs(server: KvServer): number;
  inspect(sources: Sources): Promise<Partial<KvServer>>;
  /** What a reply says about the cache, beyond its usage. */
  readReply?(reply: Completion): Partial<KvReceipt>;
  stageReader(server: KvServer, earlier: readonly KvStage[]): StageReader;
}

export interface ChatBody {
  readonly model: string;
  readonly messages: readonly Message[];
  readonly chat_template_kwargs?: JsonValue;
}

/** Asks a chat template to keep reasoning in history. Templates that have no such switch ignore it. */
export const KEEP_REASONING = { chat_template_kwargs: { preserve_thinking: true } };
