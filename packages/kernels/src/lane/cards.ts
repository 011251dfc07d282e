import type { ArmRole } from "@lanegate/schema";
import type { Card, LaneContext } from "../arms/backend.js";
import { BACKENDS, backendNameOf } from "../arms/registry.js";
import { KernelError } from "../errors.js";
import { operationOf } from "../operation/registry.js";
import { ROLES } from "../roles.js";

/** Starts, side by side, the workers that these arms and the judges will need. */
export function stockWorkshop(
  context: LaneContext,
  roles: readonly ArmRole[] = ROLES,
  round: "first" | "again" = "first",
): void {
  const { section, workshop, baseDir: cwd, signal } = context;
  const name = backendNameOf(section, "candidate");
  // Behind a launcher, a worker that only waits may hold what another needs.
  const command = section.launcher === undefined ? BACKENDS[name].command?.(context) : undefined;
  const arms = roles.filter((role) => backendNameOf(section, role) === name && section[role].env === undefined);
  if (command) workshop?.stock({ ...command, cwd, signal }, arms.length, operationOf(section).judges, round);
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
