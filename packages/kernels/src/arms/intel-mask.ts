/**
 * The ZE_AFFINITY_MASK that leaves only the card at `place` among those that the user's `mask` leaves. The driver
 * keeps its own order of the cards, whatever order the mask names them in.
 */
export function intelMaskOf(place: number, mask: string | undefined): string {
  const entries = (mask ?? "").split(",").map((entry) => entry.trim());
  const cardOf = (entry: string): number => Number.parseInt(entry, 10);
  const cards = [...new Set(entries.map(cardOf).filter((card) => card >= 0))].sort((a, b) => a - b);
  // An entry such as `0.1` is one tile of a card.
  return [...new Set(entries.filter((entry) => cardOf(entry) === cards[place]))].join(",") || String(place);
}
