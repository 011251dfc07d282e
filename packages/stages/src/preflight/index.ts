import type { IdleCheck, StageContext } from "@lanegate/campaign";
import { LanegateError } from "@lanegate/core";
import {
  discoverCards,
  findCard,
  judgePreflight,
  observePreflight,
  planPreflight,
  selectCards,
} from "@lanegate/preflight";
import {
  type CampaignCard,
  campaignCardSchema,
  type Identities,
  type PreflightObservations,
  type PreflightPlan,
  preflightObservationsSchema,
  preflightPlanSchema,
} from "@lanegate/schema";
import { z } from "zod";
import { observersAndCards } from "./doctor.js";
import { nextActionOf, recordBlocks } from "./record.js";

const planSchema = preflightPlanSchema.extend({
  /** Every card that some stage may be on. */
  cards: z.array(campaignCardSchema),
  /** Neither the campaign nor a worker named a card. */
  cards_guessed: z.boolean(),
});
type Plan = z.infer<typeof planSchema>;

const isCard = ({ kind }: CampaignCard): boolean => kind !== "cpu";

/** The idle check of `prepare` and `run`. */
export const idleCheck: IdleCheck<Plan, PreflightObservations> = {
  name: "preflight",
  judgeVersion: 1,
  doctor: observersAndCards,
  planSchema,
  observationsSchema: preflightObservationsSchema,

  async plan(context, opened) {
    const { campaign, baseDir } = context;
    const plan = planPreflight(campaign.preflight, { profile: campaign.profile, baseDir });
    const cards = await chooseCards(plan, opened, context);
    const cards_guessed = !opened.some(isCard) && campaign.devices === undefined && plan.observer === null;
    return {
      plan: { ...plan, cards, cards_guessed },
      cards: cards.length > 0 ? cards : opened,
      windowMs: plan.window_ms,
    };
  },

  async identify(plan, { signal }) {
    const { observers, cards } = await discoverCards({ plan, cards: plan.cards, signal });
    const identities: Identities = {};
    for (const { name, path, sha256, version } of observers) {
      Object.assign(identities, { [`${name} path`]: path, [`${name} sha256`]: sha256, [`${name} version`]: version });
    }
    for (const card of plan.cards) {
      const found = findCard(card, cards);
      identities[`card ${card.id}`] = found ? `${found.name} (${found.uuid})` : null;
      identities[`card ${card.id} driver`] = found?.driver_version ?? null;
    }
    return identities;
  },

  async observe(plan, { cards, windowMs, settle, serverUrl, serverPids }, { cacheDir, baseDir, signal, onProgress }) {
    const expectsServer = serverUrl !== undefined || serverPids !== undefined;
    // A campaign that names an observer wants its cards watched, even beside a stage on the CPU.
    const watched = cards.some(isCard) || plan.observer === null ? cards : plan.cards;
    const observations = await observePreflight(plan, {
      cards: watched.length > 0 ? watched : ["cpu"],
      cardsAreGuessed: plan.cards_guessed,
      server: expectsServer ? { url: serverUrl, pids: serverPids } : undefined,
      windowMs,
      settle,
      stopEarly: true,
      storagePath: cacheDir,
      cwd: baseDir,
      signal,
      onProgress,
    });
    // The work directory may be moved or published, so its evidence does not say where it was.
    return { ...observations, storage: { ...observations.storage, path: plan.storage.path ?? "." } };
  },

  judge(plan, observations, context) {
    const judgement = judgePreflight(plan, observations);
    const { gates, headline, warnings, verdict } = judgement;
    const record = recordBlocks(plan, observations, judgement, context);
    return {
      gates,
      headline,
      warnings,
      record,
      ...(verdict !== "pass" && { next_action: nextActionOf(judgement, observations) }),
    };
  },
};

/** What a worker really opened comes first: its index for a card need not be the observer's. */
async function chooseCards(
  plan: PreflightPlan,
  opened: readonly CampaignCard[],
  { campaign, signal }: StageContext,
): Promise<CampaignCard[]> {
  if (opened.some(isCard)) return opened.filter(isCard);
  const { devices, endpoint, kv } = campaign;
  const serverMayUseCards = (endpoint ?? kv) !== undefined && (devices !== undefined || opened.length === 0);
  if (devices?.every((name) => name === "cpu") || !(serverMayUseCards || plan.observer)) return [];

  const { cards: listed, failures, observers } = await discoverCards({ plan, signal });
  const cards = selectCards(listed, devices);
  if (cards.length > 0 || plan.observer === null) return cards;
  const why = failures[0]?.message ?? (observers.length > 0 ? "it lists no card" : "there is no such program");
  const observer = plan.observer.path ?? plan.observer.name;
  throw new LanegateError("unavailable", "no_observer", `cannot watch the cards with ${observer}: ${why}`);
}
