import { canonicalJson } from "@lanegate/core";
import type { ArmRole, CardObservation, KernelPlan } from "@lanegate/schema";
import { ROLES } from "../roles.js";

/** Begins the name of a library that a worker mapped, and that the plan does not have. */
export const STRANGER = "the library ";

/** How the device that a worker opened, or the code that it loaded, differs from the plan's; `null` if neither does. */
export function driftOf(plan: KernelPlan, card: Pick<CardObservation, "id" | ArmRole>): string | null {
  const planned = plan.cards.find(({ id }) => id === card.id);
  if (planned === undefined) return `card ${card.id} is not in the plan`;
  for (const role of ROLES) {
    const { device, loaded } = card[role] ?? {};
    const wanted = planned[role];
    const key = device && (["uuid", "pci", "name"] as const).find((each) => device[each] !== wanted.device[each]);
    if (key) return `the ${role}'s worker opened the device with ${key} ${device[key]}, not ${wanted.device[key]}`;
    if (!loaded || canonicalJson(loaded) === canonicalJson(wanted.hashes)) continue;
    const names = Object.keys({ ...wanted.hashes, ...loaded }).filter((name) => loaded[name] !== wanted.hashes[name]);
    const advice = names.some((name) => name.startsWith(STRANGER))
      ? ". A library that the code does not name goes in the arm's `sources`"
      : "";
    return `the ${role}'s worker loaded other bytes than were hashed: ${names.join(", ")}${advice}`;
  }
  return null;
}
