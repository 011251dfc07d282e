import { stripVTControlCharacters } from "node:util";
import { aroundLast } from "../telemetry/log-file.js";

const MIB = 2 ** 20;
const STARTED = "listening on ";

export interface LlamaStartup {
  readonly sharedPool: boolean;
  readonly hostTier: boolean | null;
  readonly hostBytes: number | null;
}

/** What the last server to write this log said while it started. */
export async function readLlamaStartup(path: string): Promise<LlamaStartup | null> {
  const found = await aroundLast(path, STARTED);
  if (found === null) return null;
  const text = found.before.split(STARTED).at(-1) ?? "";
  const [, state, limitMib] = /prompt cache is (enabled|disabled)(?:, size limit: (\d+) MiB)?/.exec(text) ?? [];
  return {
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
  restarted: boolean;
}

// Each pattern includes the logging function's prefix, so that a prompt in a verbose log cannot pass for a record.
const RECORD =
  /\b(?:srv|slot)\s+\S+: +(?:- |id +\d+ \| task \S+ \| )?(processing task|looking for better prompt|found better prompt|failed to restore state|saving prompt with length|cache (?:size|token) limit|(?:server is )?listening on)/;

export function llamaLogTally(): { readonly totals: Totals; add(line: string): string | null } {
  const totals: Totals = {
    launches: 0,
    restoredLaunches: new Set(),
    failedRestores: 0,
    lookups: 0,
    savedBytes: 0,
    evictions: 0,
    restarted: false,
  };
  let restoring = false;

  const add = (written: string): string | null => {
    // A server started from a terminal colours its --log-file too.
    const line = stripVTControlCharacters(written);
    const record = RECORD.exec(line.slice(0, 160))?.[1];
    if (record === undefined) return null;
    if (record === "processing task") {
      if (restoring) totals.restoredLaunches.add(totals.launches);
      totals.launches++;
      restoring = false;
    } else if (record === "looking for better prompt") {
      totals.lookups++;
    } else if (record === "found better prompt") {
      totals.lookups++;
      restoring = true;
    } else if (record === "failed to restore state") {
      totals.failedRestores++;
      restoring = false;
    } else if (record === "saving prompt with length") {
      totals.savedBytes += Math.round(Number(/size = (\d+\.?\d*) MiB/.exec(line)?.[1] ?? 0) * MIB);
    } else if (record.startsWith("cache")) {
      totals.evictions++;
    } else {
      totals.restarted = true;
    }
    return line;
  };
  return { totals, add };
}
