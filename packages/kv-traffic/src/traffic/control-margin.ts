import { z } from "zod";

const choice = z.object({ token: z.string(), logprob: z.number() });
const logprobsSchema = z.array(choice.extend({ top_logprobs: z.array(choice) })).catch([]);

/**
 * At the first token in which a branch parts from its control: by how many nats the control preferred its own.
 * `null` if they do not part, or if the control did not list the branch's token among its runners-up.
 */
export function controlMargin(controlLogprobs: unknown, branchLogprobs: unknown): number | null {
  const [control, branch] = [logprobsSchema.parse(controlLogprobs), logprobsSchema.parse(branchLogprobs)];
  const at = control.findIndex(({ token }, index) => token !== branch[index]?.token);
  const chosen = control[at];
  const runnerUp = chosen?.top_logprobs.find(({ token }) => token === branch[at]?.token);
  return chosen === undefined || runnerUp === undefined ? null : Math.abs(chosen.logprob - runnerUp.logprob);
}
