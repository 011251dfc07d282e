import type { ArmBuild, ArmRole, KernelPlan } from "@lanegate/schema";
import type { Card, LaneContext } from "../arms/backend.js";
import { BACKENDS, backendNameOf } from "../arms/registry.js";
import { KernelError } from "../errors.js";
import type { CodeStore } from "../operation/operation.js";
import { operationOf } from "../operation/registry.js";
import { ROLES } from "../roles.js";
import type { Workload } from "../workload/workload.js";
import { casePlans } from "./cases.js";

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

/** Starts, side by side, the workers that these arms and the judges will need. */
export function stockWorkshop(context: LaneContext, roles: readonly ArmRole[] = ROLES): void {
  const { section, workshop, baseDir: cwd, signal } = context;
  const name = backendNameOf(section, "candidate");
  // Behind a launcher, a worker that only waits may hold what another needs.
  const command = section.launcher === undefined ? BACKENDS[name].command?.(context) : undefined;
  const arms = roles.filter((role) => backendNameOf(section, role) === name && section[role].env === undefined);
  if (command) workshop?.stock({ ...command, cwd, signal }, arms.length, operationOf(section).judges);
}

/** Each card as either arm's backend sees it. */
export async function findCards(context: LaneContext, ids: readonly string[] | null): Promise<Record<ArmRole, Card>[]> {
  const [ofControl, ofCandidate] = [
    backendNameOf(context.section, "control"),
    backendNameOf(context.section, "candidate"),
  ];
  const candidates = await BACKENDS[ofCandidate].cards(ids, context);
  const controls = ofControl === ofCandidate ? candidates : await BACKENDS[ofControl].cards(ids, context);
  return candidates.map((candidate, at) => {
    const control = controls[at] as Card;
    if (candidates.findIndex(({ id }) => id === candidate.id) < at) refuse(`the device ${candidate.id} is named twice`);
    if (!isSameCard(control, candidate)) {
      const [first, second] = [control.device.name, candidate.device.name];
      refuse(`the arms would run on two devices: ${first} (${ofControl}) and ${second} (${ofCandidate})`);
    }
    return { control, candidate };
  });
}

function isSameCard({ device: first }: Card, { device: second }: Card): boolean {
  if (first.kind !== second.kind) return false;
  const key = first.pci !== null && second.pci !== null ? "pci" : "uuid";
  return first.kind === "cpu" || first[key] === null || second[key] === null || first[key] === second[key];
}

function refuse(message: string): never {
  throw new KernelError("input", "unknown_device", message);
}
