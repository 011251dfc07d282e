import type { ArmRole, KernelArm, KernelBackendName, KernelSection } from "@lanegate/schema";
import { operationOf } from "../operation/registry.js";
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
 * The operation's, else an arm's own key, else the section's, else what its file tells. A built-in kernel goes where the other arm does.
 * Two arms therefore differ in backend only if they evidently must, or were told to.
 */
export function backendNameOf(section: KernelSection, role: ArmRole): KernelBackendName {
  const [arm, other] = [section[role], section[role === "control" ? "candidate" : "control"]];
  const declared = operationOf(section).backend ?? arm.backend ?? section.backend;
  return declared ?? claimant(arm) ?? other.backend ?? claimant(other) ?? "cpu";
}

function claimant(arm: KernelArm): KernelBackendName | undefined {
  return (Object.keys(BACKENDS) as KernelBackendName[]).find((name) => BACKENDS[name].claims(arm));
}
