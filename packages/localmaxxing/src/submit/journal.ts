import { randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { link, rm } from "node:fs/promises";
import { join } from "node:path";
import { canonicalJson, parseWith } from "@lanegate/core";
import { errorCodeOf, readDocument, sha256, syncDirectory, userDir, writeFileDurably } from "@lanegate/host";
import {
  isLoopbackUrl,
  type SubmitIntent,
  type SubmitOutcome,
  submitIntentSchema,
  submitOutcomeSchema,
} from "@lanegate/schema";
import type { Payload } from "../payload/schema.js";
import { folded } from "../service/leaderboard.js";
import { telltaleMetrics } from "./own-runs.js";

export interface Attempt {
  /** From 1. */
  readonly number: number;
  readonly intent: SubmitIntent;
  /** `null` while its process is posting, and for ever if that was killed. */
  readonly outcome: SubmitOutcome | null;
}

/** The attempts to post one measurement to one service. */
export interface Journal {
  readonly dir: string;
  last(): Promise<Attempt | null>;
  /** Of all the processes that claim one number, one gets `true`. The intent is on disk before it does. */
  claim(number: number, intent: SubmitIntent): Promise<boolean>;
  conclude(number: number, outcome: SubmitOutcome): Promise<void>;
}

export function openJournal(url: string, payload: Payload, stateDir: string = userDir("state")): Journal {
  const dir = join(stateDir, "submissions", journalName(url, payload));
  const pathOf = (number: number, part: "intent" | "outcome"): string => join(dir, `${number}.${part}.json`);
  return {
    dir,
    async last() {
      let number = 0;
      while (existsSync(pathOf(number + 1, "intent"))) number++;
      if (number === 0) return null;
      const intent = parseWith(submitIntentSchema, await readDocument(pathOf(number, "intent")));
      const ended = pathOf(number, "outcome");
      return {
        number,
        intent,
        outcome: existsSync(ended) ? parseWith(submitOutcomeSchema, await readDocument(ended)) : null,
      };
    },
    async claim(number, intent) {
      // A link appears whole or not at all, and fails if the name is taken.
      const draft = join(dir, `.${randomBytes(8).toString("hex")}.draft`);
      await writeFileDurably(draft, JSON.stringify(intent, null, 2));
      try {
        await link(draft, pathOf(number, "intent"));
      } catch (error) {
        if (errorCodeOf(error) === "EEXIST") return false;
        throw error;
      } finally {
        await rm(draft);
      }
      for (const folder of [dir, join(dir, ".."), stateDir]) await syncDirectory(folder);
      return true;
    },
    conclude: (number, outcome) => writeFileDurably(pathOf(number, "outcome"), JSON.stringify(outcome, null, 2)),
  };
}

/** Named after the measurement, not the file, so that a copy or an edit of the notes is still the same submission. */
function journalName(url: string, payload: Payload): string {
  const { hostname, port } = new URL(url);
  const service = `${isLoopbackUrl(url) ? "loopback" : hostname.replace(/^www\./, "")}:${port}`;
  const metrics = telltaleMetrics(payload).map((name) => payload[name]?.toPrecision(12) ?? null);
  const measurement = [payload.hfId.toLowerCase(), folded(payload.quantization), metrics];
  return sha256(canonicalJson([service, measurement])).slice(0, 32);
}
