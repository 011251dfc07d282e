import { overallVerdict } from "@lanegate/core";
import type { CampaignAction, CardObservation, KernelObservations, StageMode } from "@lanegate/schema";
import { KernelError } from "../errors.js";
import { isSound, judgeCard } from "../judge/card.js";
import { rehearsalOf, type Scope, wholeScope } from "../judge/scope.js";
import { describeFault } from "../judge/words.js";
import type { Lane, LaneCard } from "../lane/lane.js";
import { timeBlocks } from "../measure/blocks.js";
import { throwawayCase } from "../measure/cases.js";
import { checkEpochs } from "../measure/epochs.js";
import { Pair } from "../measure/pair.js";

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
  const { mode = "run" } = options;
  const lane = mode === "rehearsal" ? withoutCandidate(planned) : planned;
  const scope: Scope = { ...wholeScope(lane.plan), speed: mode === "run" ? "mandatory" : "advisory" };
  const cards: CardObservation[] = [];
  for (const card of lane.cards) {
    const observed = await (mode === "smoke" ? smoke(lane, card, options) : observeCard(lane, card, scope, options));
    await options.onCard?.(observed);
    // Nothing is known of the candidate yet, and nothing is spent, so this is no result.
    if (cards.length === 0 && observed.fault !== null && !reachedCandidate(observed)) {
      throw new KernelError("unavailable", "worker_failed", String(describeFault(observed)));
    }
    cards.push(observed);
    if (mode === "smoke" || overallVerdict(judgeCard(lane.plan, observed, scope).gates) !== "pass") break;
  }
  return { schema_version: 1, cards };
}

function observeCard(lane: Lane, card: LaneCard, scope: Scope, options: PhaseAOptions): Promise<CardObservation> {
  const rehearsing = options.mode === "rehearsal";
  const beforeCandidate = rehearsing ? undefined : options.beforeCandidate;
  return Pair.observe(lane, card, { withControl: true, beforeCandidate }, async (pair) => {
    await options.performing?.("tensor allocation", "control primitive");
    if (!rehearsing) await options.performing?.("candidate primitive");
    await checkEpochs(pair, "pre_timing");
    if (!isSound(lane.plan, pair.observation(), scope)) return;
    await options.performing?.("timing");
    await timeBlocks(pair);
    await checkEpochs(pair, "post_timing");
  });
}

async function smoke(
  lane: Lane,
  card: LaneCard,
  { beforeCandidate, performing }: PhaseAOptions,
): Promise<CardObservation> {
  const observed = await Pair.observe(lane, card, { withControl: false, beforeCandidate }, async (pair) => {
    await performing?.("tensor allocation", "candidate primitive");
    pair.when = "in its first call";
    const sample = throwawayCase(lane);
    for (const session of pair.sessions) await session.stage([sample.inputs]);
    await pair.callOn("pre_timing", 0, sample, ["candidate"]);
  });
  // Its time must not be a way to peek before the packet is frozen.
  for (const look of observed.pre_timing.flatMap((trial) => trial.candidate)) look.elapsed_ms = 0;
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
