import { randomBytes } from "node:crypto";
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { argument, checkArguments } from "@lanegate/core";
import { expandHome, readText, unlessAbsent, userDir, writeFileDurably } from "@lanegate/host";
import { CAMPAIGN_FORMAT_VERSION, type LedgerAttempt, ledgerAttemptSchema, sha256Schema } from "@lanegate/schema";
import { parseStored, storedText } from "../store/stored-json.js";

/** Remembers each time that a candidate was run, benchmarked or tuned. */
export interface Ledger {
  /** Call it before the candidate runs, so that a kill cannot hide the attempt. */
  remember(
    attempt: Omit<LedgerAttempt, "schema_version" | "at" | "outcome" | "journal_sha256">,
  ): Promise<RememberedAttempt>;
  /** Oldest first. */
  attemptsOf(candidateSha256: string): Promise<LedgerAttempt[]>;
}

export interface RememberedAttempt {
  /** Adds how it ended, in one line, and for a run the journal entry that its record was derived from. */
  conclude(outcome: string, journalSha256?: string): Promise<void>;
}

export interface LedgerOptions {
  /** The user's own ledger by default. */
  readonly ledgerDir?: string;
}

export function userLedgerDir(): string {
  return join(userDir("state"), "ledger");
}

/** A folder for each candidate and a file for each attempt, so that writers need no lock and nothing can be torn. */
export function openLedger(dir: string = userLedgerDir()): Ledger {
  checkArguments("openLedger", { dir: [argument.path, dir] });
  const folderOf = (sha256: string): string => join(expandHome(dir), sha256Schema.parse(sha256));
  return {
    async remember(facts) {
      const at = new Date().toISOString();
      const path = join(
        folderOf(facts.candidate.sha256),
        `${at.replaceAll(":", "")}-${randomBytes(4).toString("hex")}.json`,
      );
      const write = (outcome: string | null, journal_sha256?: string): Promise<void> => {
        const attempt = ledgerAttemptSchema.parse({
          schema_version: CAMPAIGN_FORMAT_VERSION,
          at,
          outcome,
          ...facts,
          journal_sha256,
        });
        return writeFileDurably(path, storedText(attempt));
      };
      await write(null);
      return { conclude: write };
    },

    async attemptsOf(candidateSha256) {
      const folder = folderOf(candidateSha256);
      const names = (await unlessAbsent(readdir(folder))) ?? [];
      const attempts: LedgerAttempt[] = [];
      for (const name of names.filter((each) => /^\d.*\.json$/.test(each)).sort()) {
        const path = join(folder, name);
        attempts.push(parseStored(ledgerAttemptSchema, await readText(path), path));
      }
      return attempts;
    },
  };
}
