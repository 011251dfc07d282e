import type { JsonValue } from "@lanegate/core";
import type { CounterCardPlan, CounterLeg, CounterPlan } from "@lanegate/schema";

/** A control's leg and the candidate's leg next to it, on one card. */
export interface Pair {
  readonly plan: CounterPlan;
  readonly card: CounterCardPlan;
  readonly control: CounterLeg;
  readonly candidate: CounterLeg;
  /** The control's leg of the other pair, which shows the noise. */
  readonly controlAgain: CounterLeg;
}

/** A gate without its name. `holds` is `null` for what was not measured. */
export interface Finding {
  readonly holds: boolean | null;
  readonly observed: JsonValue;
  readonly threshold: JsonValue;
  readonly reason: string;
}

/** Blames what went wrong in a leg, if something did. */
export function unmeasured({ control, candidate }: Pair, threshold: JsonValue, otherwise: string): Finding {
  const troubled = [control, candidate].find(({ problem }) => problem !== null);
  const why = troubled === undefined ? otherwise : `${troubled.leg}: ${troubled.problem}`;
  return { holds: null, observed: null, threshold, reason: `not measured: ${why}` };
}

export function figure(value: number): string {
  return value.toLocaleString("en-US", { maximumFractionDigits: Math.abs(value) < 100 ? 2 : 0 });
}
