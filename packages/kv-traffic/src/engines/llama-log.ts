import { stripVTControlCharacters } from "node:util";
import { aroundLast } from "../telemetry/log-file.js";

const MIB = 2 ** 20;
const STARTED = "listening on ";

export interface LlamaStartup {
  readonly sharedPool: boolean;
  readonly hostTier: boolean | null;
  readonly hostBytes: number | null;
  /** A slot's share of the pool, before it was capped at the trained context or by --kv-unified-per-slot. */
  readonly uncappedContext: number | null;
  /** Whether it has since logged a look into its host cache, which newer builds do only at -lv 4. */
  readonly hasLookedUp: boolean;
}

/** What the last server to write this log said while it started. */
export async function readLlamaStartup(path: string): Promise<LlamaStartup | null> {
  const found = await aroundLast(path, STARTED);
  if (found === null) return null;
  const text = found.before.split(STARTED).at(-1) ?? "";
  const [, state, limitMib] = /prompt cache is (enabled|disabled)(?:, size limit: (\d+) MiB)?/.exec(text) ?? [];
  const uncapped = [...text.matchAll(/(?:n_ctx_seq|slot context) (?:\(| *= )(\d+)/g)].map(([, tokens]) =>
    Number(tokens),
  );
  return {
    uncappedContext: uncapped.length === 0 ? null : Math.max(...uncapped),
    hasLookedUp: found.after.includes("looking for better prompt"),
    sharedPool: /kv_unified\s*= '?true/.test(text),
    hostTier: state === undefined ? null : state === "enabled",
    hostBytes: limitMib === undefined ? null : Number(limitMib) * MIB,
  };
}

interface Totals {
  launches: number;
  /** The launches, counted from 0, that followed a restore from the host cache. */
  readonly restoredLaunches: Set<number>;
  failedRestores: number;
  lookups: number;
  savedBytes: number;
  evictions: number;
  stateless: number;
  restarted: boolean;
}

const EVENTS = {
  launch: "processing task",
  lookup: "looking for better prompt",
  restore: "found better prompt",
  failedRestore: "failed to restore state",
  save: "saving prompt with length",
  eviction:
    "cache (?:size|token) limit|making room for prompt cache entry|prompt state size \\S+ MiB exceeds cache size limit",
  stateless: "forcing full prompt re-processing",
  start: "(?:server is )?listening on",
};
// It includes the logging function's prefix, so that a prompt in a verbose log cannot pass for a record.
const PREFIX = String.raw`\b(?:srv|slot)\s+\S+: +(?:- |id +\d+ \| task \S+ \| )?`;
const RECORDS = Object.entries(EVENTS).map(([event, text]) => [event, new RegExp(`${PREFIX}(?:${text})`)] as const);

export function llamaLogTally(): { readonly totals: Totals; add(line: string): string | null } {
  const totals: Totals = {
    launches: 0,
    restoredLaunches: new Set(),
    failedRestores: 0,
    lookups: 0,
    savedBytes: 0,
    evictions: 0,
    stateless: 0,
    restarted: false,
  };
  let restoring = false;

  const add = (written: string): string | null => {
    // A server started from a terminal colours its --log-file too.
    const line = stripVTControlCharacters(written);
    const record = RECORDS.find(([, pattern]) => pattern.test(line.slice(0, 160)))?.[0];
    if (record === undefined) return null;
    if (record === "launch") {
      if (restoring) totals.restoredLaunches.add(totals.launches);
      totals.launches++;
      restoring = false;
    } else if (record === "lookup") {
      totals.lookups++;
    } else if (record === "restore") {
      totals.lookups++;
      restoring = true;
    } else if (record === "failedRestore") {
      totals.failedRestores++;
      restoring = false;
    } else if (record === "save") {
      totals.savedBytes += Math.round(Number(/size = (\d+\.?\d*) MiB/.exec(line)?.[1] ?? 0) * MIB);
    } else if (record === "eviction") {
      totals.evictions++;
    } else if (record === "stateless") {
      totals.stateless++;
    } else {
      totals.restarted = true;
    }
    return line;
  };
  return { totals, add };
}
