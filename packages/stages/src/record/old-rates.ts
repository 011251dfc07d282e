/** The first release's rule let bundled, buffered and hidden tokens raise a rate. */
const SAME_RATE = 0.01;

/** Old evidence keeps its own figures if today's rule bears its rate out, and otherwise takes today's. */
export function borneOut<Figures>(
  stored: Figures,
  today: Figures,
  rateOf: (figures: Figures) => number | null | undefined,
): [Figures, string[]] {
  const [then, now] = [rateOf(stored) ?? 0, rateOf(today) ?? 0];
  if (Math.abs(then - now) <= SAME_RATE * now) return [stored, []];
  return [
    today,
    [
      `the evidence says ${then.toFixed(2)} tok/s by an older rule; its tokens came at ${now.toFixed(2)}, which is submitted`,
    ],
  ];
}
