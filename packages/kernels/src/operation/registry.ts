import type { KernelPlan, KernelSection } from "@lanegate/schema";
import { KernelError } from "../errors.js";
import { casePlans } from "../lane/cases.js";
import { gatherOperation, gatherValues } from "./gather.js";
import { type Operation, onlyCase } from "./operation.js";
import { problemOperation } from "./problem/operation.js";
import type { Signature } from "./signature.js";
import { tensorsOperation } from "./tensors.js";

/** The section's operation. It refuses the keys of any other. */
export function operationOf(section: KernelSection): Operation {
  const named = [problemOperation, tensorsOperation];
  const chosen = named.find(({ keys: [key] }) => key && section[key] !== undefined) ?? gatherOperation;
  for (const { name, keys } of [...named, gatherOperation].filter((each) => each !== chosen)) {
    const misplaced = keys.find((key) => section[key] !== undefined);
    if (misplaced === undefined) continue;
    const message = `\`${misplaced}\` is for ${name}, and cannot go with ${chosen.name}`;
    throw new KernelError("input", "invalid_workload", message);
  }
  return chosen;
}

/** As the plan was made with it. */
export function signatureOf(plan: KernelPlan): Signature {
  const cases = casePlans(plan).map(({ problem, gather, workload: { tensors } }) => ({
    ...onlyCase(tensors, gatherValues(gather)),
    ...problem?.cases[0],
  }));
  return { cases, gather: plan.gather };
}
