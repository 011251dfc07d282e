import type { Stage } from "@lanegate/campaign";
import { LanegateError } from "@lanegate/schema";
import { z } from "zod";

const common = { judgeVersion: 1, planSchema: z.unknown(), observationsSchema: z.unknown() };

export function placeholderStage(name: string): Stage {
  const missing = (): never => {
    throw new LanegateError("unavailable", "not_built", `the ${name} stage is not built yet`);
  };
  return { ...common, name, plan: missing, identify: missing, observe: missing, judge: missing };
}
