// Short of all, since templates re-render the last turn; far above a template's header.
const SHARE_OF_PREFIX = 0.88;
// The start of the assistant's turn, which a template may write in another way once it is history.
const OPENER_TOKENS = 8;

/** What a branch must reuse of a prefix, cut to two figures: 50,000 of 56,970. */
export function defaultMinCached(prefixTokens: number, blockTokens = 1): number {
  const exact = Math.floor(prefixTokens * SHARE_OF_PREFIX);
  const step = 10 ** Math.max(0, String(exact).length - 2);
  return Math.max(1, Math.min(exact - (exact % step), wholeBlocks(prefixTokens, blockTokens)));
}

/** The most that a server can reuse of a prefix, since a hit rounds down to whole blocks. */
export function wholeBlocks(prefixTokens: number, blockTokens: number): number {
  return blockTokens === 1 ? prefixTokens : Math.floor((prefixTokens - OPENER_TOKENS) / blockTokens) * blockTokens;
}
