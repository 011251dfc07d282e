import { FIRST_PAIRS } from "./confirm.js";
import type { Session } from "./session.js";
import { mean } from "./standings.js";

/** How much each phase may use of what the confirmation leaves. */
const SHARES = { screen: 0.75, race: 1 };

/** Whether `visits` more would still leave the later phases their time. The confirmation holds back up to half. */
export function canAfford(session: Session, phase: keyof typeof SHARES, visits: number): boolean {
  const { budgetMs, part } = session.options;
  if (budgetMs === undefined || part !== undefined || session.visits.length === 0) return true;
  const visitMs = mean(session.visits.map(({ elapsed_ms }) => elapsed_ms));
  const confirmMs = (session.spec.baseline === "paired" ? 2 : 2 * FIRST_PAIRS + 1) * visitMs;
  return session.spentMs() + visits * visitMs <= SHARES[phase] * (budgetMs - Math.min(confirmMs, budgetMs / 2));
}
