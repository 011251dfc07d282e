import { FINDING_GROUPS, type Finding } from "@lanegate/campaign";
import type { WorkOptions } from "@lanegate/core";
import { harnessOf, type StageOptions } from "../registry.js";

/** What this machine has of all that a campaign can use. A lack is a finding, never an error. */
export async function examineMachine(options: WorkOptions & StageOptions = {}): Promise<Finding[]> {
  const { idleCheck, stages } = harnessOf(options);
  options.onProgress?.({ task: "Looking at this machine" });
  const found = await Promise.all(
    [idleCheck, ...stages].map((stage) => stage.doctor?.({ signal: options.signal }) ?? []),
  );
  return found.flat().sort((a, b) => FINDING_GROUPS.indexOf(a.group) - FINDING_GROUPS.indexOf(b.group));
}
