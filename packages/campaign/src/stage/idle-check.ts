import type { CampaignCard, Identities, StageMode } from "@lanegate/schema";
import type { IdleRequest } from "./idle-request.js";
import type { Judge, Stage, StageContext } from "./stage.js";

/**
 * Decides whether cards are free. It is planned after the stages, and has a packet like theirs. It is asked before
 * each stage in every mode, and whenever a stage requires it. Anything but a pass ends the campaign.
 */
export interface IdleCheck<Plan = unknown, Observations = unknown>
  extends Judge<Plan, Observations>,
    Pick<Stage, "doctor"> {
  /** `opened` are the cards that the stages named. It is empty if none named any. */
  plan(context: StageContext, opened: readonly CampaignCard[]): Promise<PlannedIdleCheck<Plan>>;

  /** The observer's binary and version, and the like. */
  identify(plan: Plan, context: StageContext): Promise<Identities>;

  /** An observer that fails is an observation, which the judge calls `unknown`. The request belongs in the result. */
  observe(
    plan: Plan,
    request: IdleRequest,
    context: StageContext & { readonly mode: StageMode },
  ): Promise<Observations>;
}

export interface PlannedIdleCheck<Plan> {
  readonly plan: Plan;
  /** The cards of the stages that name none: the campaign's `devices`, else `opened`, else what the machine has. */
  readonly cards: readonly CampaignCard[];
  /** How long the cards must be idle before a run. */
  readonly windowMs: number;
}
