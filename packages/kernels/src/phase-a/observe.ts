import { argument, checkArguments, overallVerdict } from "@lanegate/core";
import type { CampaignAction, CardObservation, KernelObservations, StageMode } from "@lanegate/schema";
import { laneArgument } from "../arguments.js";
import { KernelError } from "../errors.js";
import { isSound } from "../judge/card.js";
import { judgeCases } from "../judge/cases.js";
import { rehearsalOf, type ScopeOf, wholeScope } from "../judge/scope.js";
import { describeFault } from "../judge/words.js";
import type { Lane, LaneCard } from "../lane/lane.js";
import { timeBlocks } from "../measure/blocks.js";
import { checkEpochs } from "../measure/epochs.js";
import { timeFreshBlocks } from "../measure/fresh.js";
import { Pair } from "../measure/pair.js";
import { measurePeaks } from "../measure/peaks.js";
import { EVERY_PROBE, runProbes } from "../measure/probes.js";
import { requireReplay } from "../measure/replay.js";

export interface PhaseAOptions {
  /** `run` by default. A `rehearsal` has the control in both arms, and never loads the candidate. */
  readonly mode?: StageMode;
  /** Awaited just before the candidate is loaded, on each card. */
  readonly beforeCandidate?: () => Promise<void>;
  /** Awaited just before these are done. */
  readonly performing?: (...actions: CampaignAction[]) => Promise<void>;
  /** Awaited when a card's workers have ended. */
  readonly onCard?: (card: CardObservation) => Promise<void>;
}

/** Takes the cards in turn, and stops at the first that does not pass. */
export async function observePhaseA(planned: Lane, options: PhaseAOptions = {}): Promise<KernelObservations> {
  checkArguments("observePhaseA", { planned: [laneArgument, planned], options: [argument.object, options] });
  const { mode = "run" } = options;
  const lane = mode === "rehearsal" ? withoutCandidate(planned) : planned;
  const scope: ScopeOf = (plan) => ({ ...wholeScope(plan), speed: mode === "run" ? "mandatory" : "advisory" });
  const cards: CardObservation[] = [];
  for (const card of lane.cards) {
    const observed = await (mode === "smoke" ? smoke(lane, card, options) : observeCard(lane, card, scope, options));
    for (const each of observed) await options.onCard?.(each);
    const [first] = observed;
    // Nothing is known of the candidate yet, and nothing is spent, so this is no result.
    if (cards.length === 0 && first?.fault && !reachedCandidate(first)) {
      throw new KernelError("unavailable", "worker_failed", String(describeFault(first)));
    }
    cards.push(...observed);
    if (mode === "smoke" || overallVerdict(judgeCases(lane.plan, observed, scope).gates) !== "pass") break;
  }
  return { schema_version: lane.plan.schema_version, cards };
}

function observeCard(lane: Lane, card: LaneCard, scopeOf: ScopeOf, options: PhaseAOptions): Promise<CardObservation[]> {
  const rehearsing = options.mode === "rehearsal";
  const beforeCandidate = rehearsing ? undefined : options.beforeCandidate;
  return Pair.observe(lane, card, { withControl: true, beforeCandidate }, async (pair) => {
    await options.performing?.("tensor allocation", "control primitive");
    if (!rehearsing) await options.performing?.("candidate primitive");
    await checkEpochs(pair, "pre_timing");
    if (!isSound(pair.lane.plan, pair.observation(), scopeOf(pair.lane.plan))) return;
    await options.performing?.("timing");
    await timeBlocks(pair);
    await timeFreshBlocks(pair, scopeOf(pair.lane.plan), rehearsing ? [] : ["cold"]);
    await checkEpochs(pair, "post_timing");
    if (!rehearsing) await measurePeaks(pair);
    // In a rehearsal only the probe that holds the control to something.
    if (isSound(pair.lane.plan, pair.observation(), scopeOf(pair.lane.plan)))
      await runProbes(pair, rehearsing ? ["weights"] : EVERY_PROBE);
  });
}

async function smoke(
  lane: Lane,
  card: LaneCard,
  { beforeCandidate, performing }: PhaseAOptions,
): Promise<CardObservation[]> {
  const observed = await Pair.observe(
    lane,
    card,
    { withControl: false, beforeCandidate, isTrial: true },
    async (pair) => {
      await performing?.("tensor allocation", "candidate primitive");
      pair.when = "in its first call";
      const sample = await pair.sample({ kind: "throwaway", number: 0 });
      for (const session of pair.sessions) await session.stage([sample]);
      await pair.callOn("pre_timing", 0, sample, ["candidate"]);
      await requireReplay(pair);
    },
  );
  // Its time must not be a way to peek before the packet is frozen.
  for (const look of observed.flatMap((each) => each.pre_timing).flatMap((trial) => trial.candidate))
    look.elapsed_ms = 0;
  return observed;
}

function withoutCandidate(lane: Lane): Lane {
  return {
    ...lane,
    plan: rehearsalOf(lane.plan),
    cards: lane.cards.map((card) => ({ ...card, candidate: card.control })),
  };
}

function reachedCandidate({ candidate, fault }: CardObservation): boolean {
  return Boolean(candidate?.loaded) || (fault?.arm === "candidate" && fault.loading_begun);
}
