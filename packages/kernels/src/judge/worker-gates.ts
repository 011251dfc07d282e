import { counted, type Gate } from "@lanegate/core";
import type { CardObservation, KernelPlan } from "@lanegate/schema";
import { gate, unmeasured } from "./gate.js";
import { driftOf } from "./identity.js";
import { describeFault, lastLines } from "./words.js";

export function identityGate(plan: KernelPlan, card: CardObservation): Gate {
  const drift = driftOf(plan, card);
  const { device = null, loaded = null } = card.candidate ?? {};
  const wanted = plan.cards.find(({ id }) => id === card.id)?.candidate.hashes ?? null;
  // Other bytes or another card say nothing of the candidate that was planned.
  if (drift !== null) return gate("identity", null, loaded, wanted, drift);
  if (device === null || loaded === null) return unmeasured("identity", wanted, "the candidate was not loaded");
  const place = [device.name, device.pci].filter(Boolean).join(" at ");
  return gate("identity", true, loaded, wanted, `the bytes that were hashed ran on ${place}`);
}

/** It fails only for what the candidate's own code can have done. Any other fault leaves it unknown. */
export function runsGate(card: CardObservation): Gate {
  const { fault } = card;
  if (fault === null) return gate("candidate_runs", true, null, null, "no crash, hang or excess of memory");
  const isOwn =
    fault.arm === "candidate" && fault.loading_begun && fault.kind !== "stopped" && fault.kind !== "protocol";
  return gate(
    "candidate_runs",
    isOwn ? false : null,
    { arm: fault.arm, kind: fault.kind },
    null,
    String(describeFault(card)),
  );
}

/** Printing is work that would be timed. A launcher prints for both arms alike, so that much is allowed. */
export function quietGate(plan: KernelPlan, { control, candidate }: CardObservation): Gate {
  const launched = plan.workers.launcher.length > 0;
  const allowed = launched ? 2 * (control?.stdout_bytes ?? candidate?.stdout_bytes ?? 0) : 0;
  if (!candidate?.loaded) return unmeasured("quiet", allowed);
  const [arm, loudest] = !launched && control?.stdout_bytes ? ["control", control] : ["candidate", candidate];
  const { stdout_bytes: bytes, output } = loudest;
  const printed = `the ${arm} printed ${counted(bytes, "byte")} on stdout, which spoils its timing; its output ends: ${lastLines(output)}`;
  return gate("quiet", bytes <= allowed, bytes, allowed, bytes <= allowed ? "no call printed on stdout" : printed);
}
