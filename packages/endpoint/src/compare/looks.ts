export const FIRST_LOOK = 3;

/** The chance, over a whole comparison, that a true value lies beyond one given end of its interval. */
const ERROR_RATE = 0.01;

/** The rounds after which a comparison may stop: 3, 4, 6, 8, 12, 16, 24 and so on, and the last. */
export function looksUpTo(rounds: number): number[] {
  const looks: number[] = [];
  for (let step = FIRST_LOOK; step < rounds; step *= 2) looks.push(step, (step * 4) / 3);
  return [...looks.filter((look) => look < rounds), rounds];
}

/** Each look gets an equal share of the error, so stopping at the first that decides adds none. */
export function tailOfEachLook(rounds: number): number {
  return ERROR_RATE / looksUpTo(rounds).length;
}
