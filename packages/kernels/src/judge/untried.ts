import type { CardObservation, KernelPlan } from "@lanegate/schema";
import { hasWorkGroupsOnCpu } from "./arm-kinds.js";

/** What a pass does not cover, in one line. */
export function untriedWarnings(plan: KernelPlan, cards: readonly CardObservation[]): string[] {
  const { shortcuts, problem, workload } = plan;
  if (shortcuts === undefined) return [];
  const tried = (probe: "fenced" | "layouts" | "weights"): boolean =>
    cards.some(({ probes }) => probes?.[probe] !== undefined);
  const unvaried = [...shortcuts.fixed, ...(tried("weights") ? [] : shortcuts.weights)];
  const fixed = unvaried.map((name) => `\`${name}\``).join(" and ");
  const untried = [
    (problem?.cases.length ?? 1) === 1 && `any shape but ${shapeOf(plan)}`,
    workload.route_maps === "canonical" && "route maps other than 0, 1, 2, ...",
    !tried("layouts") && "strided inputs",
    !tried("fenced") && "reads outside a tensor",
    fixed !== "" && `other values for ${fixed} (the same in every call, like a weight)`,
    hasWorkGroupsOnCpu(plan) && "races such as a missing barrier, which a CPU device cannot show",
  ].filter(Boolean);
  return untried.length === 0 ? [] : [`not tried: ${untried.join("; ")}`];
}

function shapeOf({ gather, problem }: KernelPlan): string {
  if (gather !== null) return `${gather.tokens} tokens x ${gather.topk} x ${gather.hidden}`;
  const [only] = problem?.cases ?? [];
  return only?.name.includes("=") ? only.name : "the declared one";
}
