import type { CampaignAction, StageMode } from "@lanegate/schema";
import type { ObserveContext } from "../stage/stage.js";
import type { Step } from "./step.js";

type Calls = Pick<ObserveContext, "performing" | "keep" | "beforeCandidate" | "requireIdle">;

/**
 * What a stage may call while it observes. Whatever the calls throw is also put in `faults`, so that a stage cannot
 * take it for the candidate's.
 */
export function stageCalls(
  { journal, signal }: Step,
  inStage: { readonly stage: string; readonly mode: StageMode },
  hooks: Pick<Calls, "beforeCandidate" | "requireIdle">,
): { calls: Calls; faults: readonly unknown[] } {
  const faults: unknown[] = [];
  const guarded = async (call: () => Promise<void> | void): Promise<void> => {
    try {
      await call();
    } catch (error) {
      faults.push(error);
      throw error;
    }
  };
  const performed = new Set<CampaignAction>();
  const perform = (wanted: readonly CampaignAction[]): void => {
    const actions = wanted.filter((action) => !performed.has(action));
    if (actions.length > 0) journal.append({ event: "performing", ...inStage, actions });
    for (const action of actions) performed.add(action);
  };
  const calls: Calls = {
    performing: (...actions) => guarded(() => perform(actions)),
    keep: (name, observation) => guarded(() => journal.append({ event: "kept", ...inStage, name, observation })),
    requireIdle: (request) => guarded(() => hooks.requireIdle(request)),
    beforeCandidate: () =>
      guarded(async () => {
        signal.throwIfAborted();
        await hooks.beforeCandidate();
        perform(["candidate native import"]);
      }),
  };
  return { calls, faults };
}
