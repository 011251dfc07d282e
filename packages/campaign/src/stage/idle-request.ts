import type { CampaignCard } from "@lanegate/schema";

export interface IdleRequest {
  readonly cards: readonly CampaignCard[];
  /** For how long the cards must be idle without a break. With 0, one look is enough. */
  readonly windowMs: number;
  /** Our own processes have just ended. Wait a while for them to leave the cards before counting. */
  readonly settle: boolean;
  /** The server under test, which may be on the cards, if it was up before the campaign. */
  readonly serverUrl?: string;
  /** The server under test, if a stage started it. The descendants of these processes may be there too. */
  readonly serverPids?: readonly number[];
}
