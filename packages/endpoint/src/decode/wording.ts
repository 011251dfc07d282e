/** A rate as people read it: 33.556 for a large model, 4210.5 for a tiny one. */
export function tokS(rate: number): string {
  return `${Number(rate.toPrecision(5))} tok/s`;
}

export function percent(change: number): string {
  return `${change >= 0 ? "+" : ""}${change.toFixed(2)}%`;
}
