import type { IdleCheck, Stage } from "@lanegate/campaign";
import { LanegateError } from "@lanegate/schema";
import { z } from "zod";

const common = { judgeVersion: 1, planSchema: z.unknown(), observationsSchema: z.unknown() };

export function placeholderStage(name: string): Stage {
  const missing = (): never => {
    throw new LanegateError("unavailable", "not_built", `the ${name} stage is not built yet`);
  };
  return { ...common, name, plan: missing, identify: missing, observe: missing, judge: missing };
}

/** Looks at nothing, so it lets through only a campaign without a GPU. */
export const placeholderIdleCheck: IdleCheck = {
  ...common,
  name: "preflight",
  plan: async (_context, cards) => ({ plan: null, cards, windowMs: 0 }),
  identify: async () => ({}),
  observe: async (_plan, { cards }) => cards.filter(({ kind }) => kind !== "cpu").length,
  judge: (_plan, gpus) => {
    const reason = "no observer is built yet";
    const verdict = gpus === 0 ? "pass" : "unknown";
    return {
      headline: reason,
      gates: [{ id: "idle", verdict, mandatory: true, observed: null, threshold: null, reason }],
    };
  },
};
