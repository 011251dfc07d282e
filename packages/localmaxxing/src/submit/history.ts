import { hostname } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { errorCodeOf } from "@lanegate/host";
import type { Payload } from "../payload/schema.js";
import { type Service, waitForLimit } from "../service/http.js";
import { type StoredRun, storedRunSchema } from "../service/runs.js";
import type { Attempt, Journal } from "./journal.js";
import { findOwnRun } from "./own-runs.js";
import { accountOf, LONG_SETTLE_MS, stored } from "./post.js";

export interface Submission {
  readonly service: Service;
  readonly payload: Payload;
  readonly journal: Journal;
  readonly settleMs: number | undefined;
}

type History =
  | { readonly state: "stored"; readonly run: StoredRun }
  | { readonly state: "unsure"; readonly reason: string }
  /** Attempt number `next` may be made. */
  | { readonly state: "clear"; readonly next: number; readonly doubt: string | null };

const POLL_MS = 100;
const LONGEST_SETTLE_WAIT_MS = 10_000;

/** Was this run stored before? It asks the journal, and then the user's own runs. */
export async function readHistory(submission: Submission): Promise<History> {
  const { service, payload, journal } = submission;
  const last = await lastEndedAttempt(submission);
  if (last?.outcome?.state === "stored") return { state: "stored", run: storedRunSchema.parse(last.outcome.run) };
  if (last !== null && last.outcome?.state !== "refused") return resolveDoubt(submission, last);

  if (last?.outcome?.state === "refused" && last.outcome.retry_at)
    await waitForLimit(service, Date.parse(last.outcome.retry_at));
  // It may have been sent from another machine, or by another client.
  const { run, doubt } = await findOwnRun(service, payload);
  if (run !== null) return { state: "stored", run };
  const moved = (await journal.last())?.number !== last?.number;
  return moved ? readHistory(submission) : { state: "clear", next: (last?.number ?? 0) + 1, doubt };
}

/** Waits for another process that is posting the same run. */
async function lastEndedAttempt({ journal, service }: Submission): Promise<Attempt | null> {
  for (;;) {
    const attempt = await journal.last();
    if (attempt === null || attempt.outcome !== null) return attempt;
    // Read again: it may have written its outcome just before it ended.
    if (!mayBePosting(attempt)) return journal.last();
    service.onProgress?.({ task: `Waiting for process ${attempt.intent.pid}, which is posting this run` });
    await sleep(POLL_MS, undefined, { signal: service.signal });
  }
}

function mayBePosting({ intent }: Attempt): boolean {
  if (Date.now() > Date.parse(intent.deadline) + LONGEST_SETTLE_WAIT_MS) return false;
  if (intent.host !== hostname()) return true;
  try {
    return process.kill(intent.pid, 0);
  } catch (error) {
    return errorCodeOf(error) === "EPERM";
  }
}

/** A retry is safe only if a whole look at the same account, made after the service has settled, finds nothing. */
async function resolveDoubt(submission: Submission, attempt: Attempt): Promise<History> {
  const { service, journal } = submission;
  const { number, intent, outcome } = attempt;
  const ending =
    outcome?.state === "uncertain"
      ? outcome
      : { at: intent.at, settle_ms: LONG_SETTLE_MS, reason: "its process was killed" };
  const waitMs = Date.parse(ending.at) + (submission.settleMs ?? ending.settle_ms) - Date.now();
  const { run, doubt } = await lookForAttempt(submission, number);
  if (run !== null) return { state: "stored", run };

  const unsure = (why: string): History => ({
    state: "unsure",
    reason: `the post of ${intent.at} may have been stored (${ending.reason}), and ${why}`,
  });
  const byHand = `If the site shows that it was not, delete ${journal.dir} and submit again`;
  if (doubt !== null) return unsure(`${doubt}. ${byHand}`);
  if (intent.account !== accountOf(service)) return unsure(`it was made with another key. ${byHand}`);
  if (waitMs <= 0) return { state: "clear", next: number + 1, doubt: null };
  if (waitMs > LONGEST_SETTLE_WAIT_MS)
    return unsure(`may yet appear among your runs. Submit again in ${Math.ceil(waitMs / 1000)} s`);
  await sleep(waitMs + 1, undefined, { signal: service.signal });
  return readHistory(submission);
}

/** Looks for an attempt's run among the user's own, and journals it if it is there. */
export async function lookForAttempt(
  { service, payload, journal }: Submission,
  number: number,
): ReturnType<typeof findOwnRun> {
  const look = await findOwnRun(service, payload);
  if (look.run !== null) await journal.conclude(number, stored(look.run));
  return look;
}
