import type { KernelPlan } from "@lanegate/schema";
import type { Workload } from "../workload/workload.js";
import { casePlans } from "./cases.js";
import type { CodeStore, LaneCard, LaneOptions } from "./parts.js";

/** Keeps a bare `{ plan }` from passing for a lane, whose other keys are not published. */
export const MADE: unique symbol = Symbol("lane");

/** From `prepareLane` or `reopenLane`: a plan with its inputs and code at hand. It holds no file or process open. */
export interface Lane {
  readonly [MADE]: true;
  readonly plan: KernelPlan;
  /** @internal Whether it was planned earlier, so that only what was hashed then may run. */
  readonly frozen?: true;
  /** @internal */
  readonly options: LaneOptions;
  /** @internal */
  readonly workloads: readonly Workload[];
  /** @internal */
  readonly code: CodeStore;
  /** @internal */
  readonly cards: readonly LaneCard[];
}

/** A lane with one of its cases alone. */
export interface CaseLane extends Lane {
  readonly workload: Workload;
}

export function caseLanes(lane: Lane): CaseLane[] {
  return casePlans(lane.plan).map((plan, at) => {
    const workload = lane.workloads[at] as Workload;
    return { ...lane, plan, workload, workloads: [workload] };
  });
}

export type { LaneCard, LaneOptions, Placement } from "./parts.js";
