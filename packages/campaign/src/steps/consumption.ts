import { rm } from "node:fs/promises";
import { join } from "node:path";
import { messageOf } from "@lanegate/core";
import { takeLock, writeFileDurably } from "@lanegate/host";
import type { CampaignCandidate, CampaignPlan } from "@lanegate/schema";
import { CampaignError } from "../errors.js";
import { disclose, earlierAttempts, refuseReplacement, refuseSpentCopy } from "../ledger/earlier-attempts.js";
import { openLedger, type RememberedAttempt } from "../ledger/ledger.js";
import { userLock } from "../locks/cards.js";
import { requireRoom } from "../work-dir/disk-space.js";
import { candidatesOf } from "./plan.js";
import type { Step } from "./step.js";

/** A packet's one shot. */
export interface Consumption {
  /** Throws if the ledger stands against this run. */
  consultLedger(): Promise<void>;
  /** Spends the packet unless this run has, and tells the ledger of `candidate`. Both are durable when it returns. */
  spend(candidate: CampaignCandidate | null): Promise<void>;
}

/** What the ledger is told is added to `remembered`, for the caller to conclude. */
export function consumptionOf(
  step: Step,
  plan: CampaignPlan,
  packet_sha256: string,
  remembered: RememberedAttempt[],
): Consumption {
  const { lane, replacement } = step.campaign;
  // The ledger is also what stops a copy of the work directory from running again, so a packet is always in it.
  const [first = { name: lane, sha256: packet_sha256 }, ...others] = candidatesOf(plan);
  const told = new Set<string>();

  const consultLedger = async (): Promise<void> => {
    const attempts = await earlierAttempts(step, [first, ...others]);
    disclose(step.journal, attempts);
    refuseSpentCopy(packet_sha256, attempts);
    refuseReplacement(step, attempts);
  };
  const tell = async (candidate: CampaignCandidate): Promise<void> => {
    if (told.has(candidate.sha256)) return;
    told.add(candidate.sha256);
    remembered.push(
      await openLedger(step.ledgerDir).remember({ kind: "run", candidate, lane, packet_sha256, replacement }),
    );
  };
  const consume = async (): Promise<void> => {
    const lock = await takeLock(userLock("ledger"), "brief");
    if (lock.release === undefined) throw new CampaignError("ledger_in_use", `process ${lock.pid} holds the ledger`);
    try {
      await consultLedger();
      await requireRoom(step.dir);
      await requireWritable(step.ledgerDir);
      step.signal.throwIfAborted();
      // This line is the point of no return. A kill before the ledger has it too has still loaded nothing.
      step.journal.append({ event: "consumed", packet_sha256 });
      await tell(first);
    } finally {
      await lock.release();
    }
  };

  let consumed: Promise<void> | undefined;
  return {
    consultLedger,
    async spend(candidate) {
      consumed ??= consume();
      await consumed;
      if (candidate !== null) await tell(candidate);
    },
  };
}

/** The ledger is told after the packet is spent, when a full or read-only home folder would cost the lane. */
async function requireWritable(ledgerDir: string): Promise<void> {
  const probe = join(ledgerDir, ".probe");
  try {
    await writeFileDurably(probe, "probe");
    await rm(probe, { force: true });
  } catch (cause) {
    throw new CampaignError("ledger_unwritable", `cannot write the ledger in ${ledgerDir}: ${messageOf(cause)}`, {
      cause,
    });
  }
}
