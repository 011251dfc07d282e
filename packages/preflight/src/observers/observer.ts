import type { CampaignCard, CardHolder, ObserverFailure, ObserverName } from "@lanegate/schema";
import type { DiscoveredCard } from "../card-names.js";
import type { Probe } from "./probe.js";

/** What an observer saw of one card. A part that it did not get is `null`, and `failure` says if something went wrong. */
export interface CardSight extends DiscoveredCard {
  readonly memory_used_bytes: number | null;
  readonly mig_instances?: number;
  readonly utilization_percent: number | null;
  readonly observer_pid: number | null;
  readonly processes: Omit<CardHolder, "executable">[] | null;
  readonly failure: ObserverFailure | null;
}

/** One vendor's tool. It only reads: each method may throw a `ProbeError`, and none decides anything. */
export interface Observer {
  readonly name: ObserverName;
  readonly kind: DiscoveredCard["kind"];
  /** Where it may be when it is not on `PATH`. */
  readonly otherPaths: readonly string[];
  version(probe: Probe): Promise<string | null>;
  discover(probe: Probe): Promise<DiscoveredCard[]>;
  /** Every card that it lists. Those not among `wanted` may be left unmeasured. */
  look(probe: Probe, wanted: readonly CampaignCard[], version: string | null): Promise<CardSight[]>;
}
