/** What can be tried on an arm, from how its worker loads it. */
import type { ArmRole, KernelPlan } from "@lanegate/schema";
import { z } from "zod";

const loadSchema = z.object({ kind: z.string().optional(), runtime: z.string().optional() }).catch({});

function loadOf({ cards }: KernelPlan, role: ArmRole): z.infer<typeof loadSchema> {
  return loadSchema.parse(cards[0]?.[role].load);
}

/** The others are given bare pointers, which tell no strides. */
export function takesTensors(plan: KernelPlan, role: ArmRole): boolean {
  return plan[role].backend === "torch" && !["function", "ggml"].includes(loadOf(plan, role).kind ?? "");
}

function hasWorkGroups(plan: KernelPlan): boolean {
  return ["opencl", "sycl"].includes(loadOf(plan, "candidate").runtime ?? plan.candidate.backend);
}

/** Its runtime has buffers of its own, around which nothing can be arranged. */
export function runsOnOwnCopies(plan: KernelPlan, role: ArmRole): boolean {
  const { runtime = "", kind } = loadOf(plan, role);
  return ["opencl", "sycl"].includes(runtime) || kind === "ggml";
}

/** There a group's items run one after another. */
export function hasWorkGroupsOnCpu(plan: KernelPlan): boolean {
  return hasWorkGroups(plan) && plan.cards.some(({ candidate }) => candidate.device.kind === "cpu");
}
