import type { KernelPhase, KernelPlan } from "@lanegate/schema";

/** How much is asked of each card: all of Phase A, or the part that a quick command needs. */
export interface Scope {
  readonly withControl: boolean;
  /** The trials of each phase. A phase with none has no gate. */
  readonly trials: Readonly<Record<KernelPhase, number>>;
  /** Whether outputs are compared at all. */
  readonly compares: boolean;
  readonly speed: "mandatory" | "advisory" | "unjudged";
}

/** Given the plan of one case. */
export type ScopeOf = (plan: KernelPlan) => Scope;

export function wholeScope({ workload, timing }: KernelPlan): Scope {
  const trials = {
    pre_timing: workload.pre_timing_epochs,
    timing: timing.blocks,
    post_timing: workload.post_timing_epochs,
  };
  return { withControl: true, trials, compares: true, speed: "mandatory" };
}

export const SMOKE_SCOPE: Scope = {
  withControl: false,
  trials: { pre_timing: 1, timing: 0, post_timing: 0 },
  compares: false,
  speed: "unjudged",
};

/** The plan with the control in both arms. */
export function rehearsalOf(plan: KernelPlan): KernelPlan {
  return { ...plan, candidate: plan.control, cards: plan.cards.map((card) => ({ ...card, candidate: card.control })) };
}
