import type { ArmRole, KernelArm, KernelBackendName, KernelSection } from "@lanegate/schema";
import { torchBackend } from "../torch/index.js";
import type { Backend } from "./backend.js";
import { nativeBackend } from "./native/backend.js";

/** In the order in which they are asked whether an arm is theirs. */
export const BACKENDS: Readonly<Record<KernelBackendName, Backend>> = {
  cpu: nativeBackend("cpu"),
  cuda: nativeBackend("cuda"),
  opencl: nativeBackend("opencl"),
  torch: torchBackend,
};

/**
 * An arm's own key, else the section's, else what its file tells. A built-in kernel goes where the other arm does.
 * Two arms therefore differ in backend only if they evidently must, or were told to.
 */
export function backendNameOf(section: KernelSection, role: ArmRole): KernelBackendName {
  const [arm, other] = [section[role], section[role === "control" ? "candidate" : "control"]];
  const otherwise = section.tensors === undefined ? "cpu" : "torch";
  return arm.backend ?? section.backend ?? claimant(arm) ?? other.backend ?? claimant(other) ?? otherwise;
}

function claimant(arm: KernelArm): KernelBackendName | undefined {
  return (Object.keys(BACKENDS) as KernelBackendName[]).find((name) => BACKENDS[name].claims(arm));
}
