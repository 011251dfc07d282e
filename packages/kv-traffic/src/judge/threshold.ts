// Short of all, since hits round down to blocks and templates re-render the last turn; far above a template's header.
const SHARE_OF_PREFIX = 0.88;

/** What a branch must reuse of a prefix, cut to two figures: 50,000 of 56,970. */
export function defaultMinCached(prefixTokens: number): number {
  const exact = Math.floor(prefixTokens * SHARE_OF_PREFIX);
  const step = 10 ** Math.max(0, String(exact).length - 2);
  return Math.max(1, exact - (exact % step));
}
