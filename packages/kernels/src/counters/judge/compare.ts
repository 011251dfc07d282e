import { type Finding, figure } from "./finding.js";

/** So that a figure exactly on its limit passes, whatever rounding did to the sum. */
const ROUNDING = 1e-9;
/** Noise of more limits than this excuses nothing: the gate is then undecided. */
const MOST_NOISE = 3;

/** A counter's figures, all in its own unit. */
export interface Figures {
  readonly control: number;
  readonly candidate: number;
  readonly noise: number;
  readonly spreading: number;
}

type Comparison = Pick<Finding, "holds" | "reason">;

export function compareTotals({ control, candidate, noise, spreading }: Figures, percent: number): Comparison {
  const share = (value: number): string => `${((100 * value) / control).toFixed(2)}%`;
  const change = control === 0 ? "" : `${signed((candidate / control - 1) * 100)}%, `;
  const extras = [
    ...(spreading > 0 && control > 0 ? [`, plus ${share(spreading)} for its further groups`] : []),
    ...(noise > 0 && control > 0 ? [`, plus ${share(noise)} of noise`] : []),
  ];
  return decide(
    {
      excess: candidate - spreading - control * (1 + percent / 100 + ROUNDING),
      noise,
      limit: (control * percent) / 100,
    },
    `${figure(control)} to ${figure(candidate)} a call (${change}at most +${percent}%${extras.join("")})`,
  );
}

export function compareShares(
  { control, candidate, noise }: Figures,
  points: number,
  worse: "down" | "up",
): Comparison {
  const shift = candidate - control;
  const rule = worse === "up" ? `at most +${points}` : `at least -${points}`;
  const extra = noise > 0 ? `, and ${noise.toFixed(2)} of noise` : "";
  return decide(
    { excess: (worse === "up" ? shift : -shift) - (points + ROUNDING), noise, limit: points },
    `${figure(control)}% to ${figure(candidate)}% (${signed(shift)} points, ${rule}${extra})`,
  );
}

function decide({ excess, noise, limit }: Record<"excess" | "noise" | "limit", number>, reason: string): Comparison {
  if (excess <= 0 || excess > noise || noise <= MOST_NOISE * limit) return { holds: excess <= noise, reason };
  return { holds: null, reason: `too noisy to decide, so raise counters.calls; ${reason}` };
}

function signed(value: number): string {
  return `${value >= 0 ? "+" : ""}${value.toFixed(2)}`;
}
