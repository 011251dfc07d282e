import { type Gate, verdictOf } from "@lanegate/core";
import type { PreflightPlan, StorageAttestation } from "@lanegate/schema";
import { size } from "./words.js";

/** A gate for each thing that the plan asks of the storage. */
export function storageGates({ storage: asked }: PreflightPlan, found: StorageAttestation): Gate[] {
  const gates: Gate[] = [];
  const add = (
    name: string,
    holds: boolean | null,
    observed: Gate["observed"],
    threshold: Gate["threshold"],
    reason: string,
  ): void => {
    gates.push({ id: `storage_${name}`, verdict: verdictOf(holds), mandatory: true, observed, threshold, reason });
  };
  for (const key of ["source", "filesystem", "major_minor"] as const) {
    const [wanted, seen] = [asked[key], found[key]];
    if (wanted === null) continue;
    const reason = seen === wanted ? `${seen}, as declared` : `${seen ?? "not known"}, but ${wanted} is declared`;
    add(key, seen === null ? null : seen === wanted, seen, wanted, reason);
  }
  if (asked.nvme) {
    const { nvme_sysfs_verified: isNvme, disks, filesystem } = found;
    const onDisks = `on ${disks.join(", ")}, ${isNvme ? "all" : "not all"} NVMe`;
    add("nvme", isNvme, isNvme, true, isNvme === null ? `sysfs shows no disk under ${filesystem ?? "it"}` : onDisks);
  }
  if (asked.min_free_bytes !== null) {
    const { free_bytes: free } = found;
    const reason = `${free === null ? "an unknown amount" : size(free)} free, ${size(asked.min_free_bytes)} needed`;
    add("free", free === null ? null : free >= asked.min_free_bytes, free, asked.min_free_bytes, reason);
  }
  return gates;
}
